package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const absent = "~absent"

// captures holds the values that ~capture has stored.
type captures map[string]any

// match returns the first difference between a pattern and a value.
func (c captures) match(where string, pattern, value any) error {
	fits := false
	switch pattern := pattern.(type) {
	case object:
		if fields, isObject := value.(object); isObject {
			return c.matchObject(where, pattern, fields)
		}
	case []any:
		items, isArray := value.([]any)
		fits = isArray && len(items) == len(pattern)
		for i := 0; fits && i < len(items); i++ {
			if err := c.match(fmt.Sprintf("%s[%d]", where, i), pattern[i], items[i]); err != nil {
				return err
			}
		}
	case string:
		fits = c.matchString(pattern, value)
	default:
		fits = pattern == value
	}
	if !fits {
		return fmt.Errorf("%s is %.300s, want %.300s", where, show(value), show(c.substitute(pattern)))
	}
	return nil
}

func (c captures) matchObject(where string, pattern, fields object) error {
	for _, key := range slices.Sorted(maps.Keys(pattern)) {
		switch value, present := fields[key]; {
		case !present && pattern[key] != absent:
			return fmt.Errorf("%s lacks %s", where, key)
		case present:
			if err := c.match(where+"."+key, pattern[key], value); err != nil {
				return err
			}
		}
	}
	return nil
}

var samples = map[string]any{"~string": "", "~number": 0.0, "~boolean": false, "~object": object{}, "~array": []any{}}

func (c captures) matchString(pattern string, value any) bool {
	if sample, isType := samples[pattern]; isType {
		return reflect.TypeOf(sample) == reflect.TypeOf(value)
	}
	switch matcher, argument, _ := strings.Cut(pattern, ":"); matcher {
	case "~any":
		return true
	case absent:
		return false
	case "~capture":
		c[argument] = value
		return true
	case "~ref":
		stored, known := c[argument]
		return known && reflect.DeepEqual(stored, value)
	case "~exactly":
		var want any
		return json.Unmarshal([]byte(argument), &want) == nil && reflect.DeepEqual(want, value)
	case "~regex":
		text, isString := value.(string)
		matched, err := regexp.MatchString(argument, text)
		return isString && err == nil && matched
	}
	return pattern == value
}

// substitute fills in each ~ref, and leaves out each ~absent.
func (c captures) substitute(template any) any {
	switch template := template.(type) {
	case object:
		filled := object{}
		for key, value := range template {
			if value != absent {
				filled[key] = c.substitute(value)
			}
		}
		return filled
	case []any:
		filled := make([]any, len(template))
		for i, item := range template {
			filled[i] = c.substitute(item)
		}
		return filled
	case string:
		if name, isRef := strings.CutPrefix(template, "~ref:"); isRef {
			return c[name]
		}
	}
	return template
}

// show encodes a value that was decoded from JSON, which cannot fail.
func show(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
