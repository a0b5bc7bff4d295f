package wire

import (
	"encoding/json"
	"maps"
	"slices"
)

// CheckElicitSchema returns an InvalidParams error unless the schema is one that MCP clients can show
// as a form: an object of strings, numbers and booleans.
func CheckElicitSchema(raw json.RawMessage) error {
	var schema map[string]any
	if json.Unmarshal(raw, &schema) != nil || schema["type"] != "object" {
		return Errorf(InvalidParams, `an elicitation's schema must have the type "object"`)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not"} {
		if _, used := schema[keyword]; used {
			return Errorf(InvalidParams, "an elicitation's schema may not use %s", keyword)
		}
	}
	properties, isObject := schema["properties"].(map[string]any)
	if !isObject && schema["properties"] != nil {
		return Errorf(InvalidParams, "the properties of an elicitation's schema must be an object")
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, isObject := properties[name].(map[string]any)
		kind := property["type"]
		if kinds, isList := kind.([]any); isList && len(kinds) > 0 {
			kind = kinds[0]
		}
		if !isObject || !slices.Contains([]any{nil, "string", "number", "integer", "boolean"}, kind) {
			return Errorf(InvalidParams, "the elicited property %.60q must be a string, number, integer or boolean", name)
		}
	}
	return nil
}
