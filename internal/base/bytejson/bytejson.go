// Package bytejson is encoding/json for lathe's own files, whose strings need not be UTF-8: a file's name or text
// may be in Latin-1. Such a byte is written as a character for private use, and read back as it was.
package bytejson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"
)

// The character firstEscape+b stands for the byte b. In UTF-8 all of them start with escapeStart.
const (
	firstEscape = 0x10f000
	escapeStart = "\xf4\x8f"
)

// Marshal is json.Marshal.
func Marshal(value any) ([]byte, error) {
	content, err := json.Marshal(value)
	if err == nil && (bytes.Contains(content, []byte(`\ufffd`)) || bytes.Contains(content, []byte(escapeStart))) {
		return json.Marshal(mapped(reflect.ValueOf(value), escape).Interface())
	}
	return content, err
}

// Unmarshal is json.Unmarshal.
func Unmarshal(content []byte, value any) error {
	err := json.Unmarshal(content, value)
	if err == nil && bytes.Contains(content, []byte(escapeStart)) {
		target := reflect.ValueOf(value).Elem()
		target.Set(mapped(target, unescape))
	}
	return err
}

func isEscape(r rune) bool { return r&^0xff == firstEscape }

func escape(text string) string {
	var result strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || isEscape(r) {
			r, size = firstEscape+rune(text[0]), 1
		}
		result.WriteRune(r)
		text = text[size:]
	}
	return result.String()
}

func unescape(text string) string {
	var result strings.Builder
	for _, r := range text {
		if isEscape(r) {
			result.WriteByte(byte(r - firstEscape))
		} else {
			result.WriteRune(r)
		}
	}
	return result.String()
}

// mapped returns a copy of a value in which every string that JSON sees has been changed.
func mapped(v reflect.Value, change func(string) string) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	rewrite(result, change)
	return result
}

// rewrite changes v itself, and copies what it shares with other values.
func rewrite(v reflect.Value, change func(string) string) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				rewrite(v.Field(i), change)
			}
		}
	case !v.CanSet() || v.IsZero():
	case kind == reflect.String:
		v.SetString(change(v.String()))
	case kind == reflect.Interface:
		v.Set(mapped(v.Elem(), change))
	case kind == reflect.Pointer:
		v.Set(mapped(v.Elem(), change).Addr())
	case kind == reflect.Map:
		result := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			result.SetMapIndex(mapped(key, change), mapped(value, change))
		}
		v.Set(result)
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			rewrite(v.Index(i), change)
		}
	}
}
