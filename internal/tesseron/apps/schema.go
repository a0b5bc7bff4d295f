package apps

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"lathe/sdk/go/wire"
)

const maxSchema, maxSchemaDepth = 64 << 10, 64

type object = map[string]any

// portableField is what some models' services demand of an input's fields, on pain of refusing every request.
var portableField = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// toolSchema returns a schema that no client refuses, since one that does refuses its whole list of
// tools. Little is lost by what it drops, because the application still validates its input.
func toolSchema(declared json.RawMessage) json.RawMessage {
	var root object
	if len(declared) > maxSchema || json.Unmarshal(declared, &root) != nil || depthOf(root) > maxSchemaDepth {
		root = nil
	}
	schema := cleaner{root}.schema(root)
	if !isPlainObject(schema) {
		text, _ := wire.Marshal(schema)
		schema = object{"description": "The input must fit this schema: " + string(text)}
	}
	schema["type"] = "object"
	text, _ := wire.Marshal(schema) // It was decoded from JSON.
	return text
}

func isPlainObject(schema object) bool {
	properties, _ := schema["properties"].(object)
	for name := range properties {
		if !portableField.MatchString(name) {
			return false
		}
	}
	hasChoice := slices.ContainsFunc([]string{"oneOf", "anyOf", "allOf", "enum", "const"}, func(keyword string) bool {
		_, used := schema[keyword]
		return used
	})
	return !hasChoice && (schema["type"] == nil || schema["type"] == "object")
}

func depthOf(value any) (depth int) {
	items, _ := value.([]any)
	if fields, isObject := value.(object); isObject {
		items = slices.Collect(maps.Values(fields))
	}
	for _, item := range items {
		depth = max(depth, 1+depthOf(item))
	}
	return depth
}

// cleaner keeps the keywords that it knows, where their values have the right form.
type cleaner struct{ root object }

func (c cleaner) schema(value any) object {
	declared, _ := value.(object)
	clean := object{}
	for keyword, value := range declared {
		if kept, ok := c.keyword(keyword, value); ok {
			clean[keyword] = kept
		}
	}
	if clean["type"] == "array" && clean["items"] == nil {
		clean["items"] = object{}
	}
	return clean
}

func (c cleaner) keyword(keyword string, value any) (kept any, ok bool) {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	_, isBool := value.(bool)
	items, _ := value.([]any)
	fields, isObject := value.(object)
	switch keyword {
	case "type":
		return singleType(value)
	case "title", "description", "format", "pattern", "contentEncoding", "contentMediaType":
		return value, isText
	case "default", "const":
		return value, true
	case "enum", "examples":
		return value, len(items) > 0
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return value, isNumber
	case "multipleOf":
		return value, number > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return value, isNumber && number >= 0 && number == math.Trunc(number)
	case "uniqueItems", "deprecated":
		return value, isBool
	case "required":
		return distinctStrings(items), items != nil
	case "$ref":
		return value, c.defines(text)
	case "additionalProperties":
		if isBool {
			return value, true
		}
		return c.schema(value), isObject
	case "items", "propertyNames":
		return c.schema(value), isObject
	case "anyOf", "oneOf", "allOf", "prefixItems":
		schemas := make([]any, len(items))
		for i, item := range items {
			schemas[i] = c.schema(item)
		}
		return schemas, len(items) > 0
	case "properties", "patternProperties", "$defs", "definitions":
		schemas := object{}
		for name, field := range fields {
			schemas[name] = c.schema(field)
		}
		return schemas, isObject
	}
	return nil, false
}

// singleType reads "this or null" as this, since some models accept no list of types.
func singleType(value any) (any, bool) {
	if kinds, isList := value.([]any); isList {
		if kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind any) bool { return kind == "null" }); len(kinds) == 1 {
			value = kinds[0]
		}
	}
	return value, slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"}, value)
}

func distinctStrings(items []any) []string {
	texts, seen := []string{}, map[string]bool{}
	for _, item := range items {
		if text, isText := item.(string); isText && !seen[text] {
			texts, seen[text] = append(texts, text), true
		}
	}
	return texts
}

// defines reports whether a reference leads to the root or to one of its definitions.
func (c cleaner) defines(reference string) bool {
	for _, keyword := range []string{"$defs", "definitions"} {
		definitions, _ := c.root[keyword].(object)
		if name, local := strings.CutPrefix(reference, "#/"+keyword+"/"); local && definitions[name] != nil && !strings.ContainsAny(name, "/~%") {
			return true
		}
	}
	return reference == "#"
}

// formSchema gives each field of a checked elicitation the one type that clients insist on.
func formSchema(checked json.RawMessage) json.RawMessage {
	var form object
	_ = json.Unmarshal(checked, &form) // The check decoded it too.
	properties, listed := form["properties"].(object)
	changed := !listed
	if !listed {
		form["properties"] = object{}
	}
	for _, property := range properties {
		switch field := property.(object); kind := field["type"].(type) {
		case nil:
			field["type"], changed = "string", true
		case []any:
			field["type"], changed = kind[0], true
		}
	}
	if !changed {
		return checked // Its fields keep their order.
	}
	text, _ := wire.Marshal(form)
	return text
}
