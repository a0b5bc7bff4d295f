package apps

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

const anyObject = `{"type":"object"}`

var schemas = map[string]string{
	``: anyObject, `{}`: anyObject, `true`: anyObject, `"text"`: anyObject, `{"type":7,"required":"a","properties":[]}`: anyObject,
	`{"description":"` + strings.Repeat("x", maxSchema) + `"}`:                                                                                              anyObject,
	strings.Repeat(`{"items":`, 100) + `{}` + strings.Repeat(`}`, 100):                                                                                      anyObject,
	`{"$schema":"x","$ref":"other.json","x-mcp-header":1}`:                                                                                                  anyObject,
	`{"properties":{"a":true,"b":{"type":"array"},"c":{"type":["null","string"]}}}`:                                                                         `{"properties":{"a":{},"b":{"items":{},"type":"array"},"c":{"type":"string"}},"type":"object"}`,
	`{"$defs":{"p":{"minimum":1}},"properties":{"a":{"$ref":"#/$defs/p"},"b":{"$ref":"#/$defs/q"}},"required":["a","a",1]}`:                                 `{"$defs":{"p":{"minimum":1}},"properties":{"a":{"$ref":"#/$defs/p"},"b":{}},"required":["a"],"type":"object"}`,
	`{"properties":{"a":{"maxLength":1.5,"minLength":1,"multipleOf":0,"enum":[],"pattern":7,"uniqueItems":1,"default":null}},"additionalProperties":false}`: `{"additionalProperties":false,"properties":{"a":{"default":null,"minLength":1}},"type":"object"}`,
	`{"type":"string"}`:              `{"description":"The input must fit this schema: {\"type\":\"string\"}","type":"object"}`,
	`{"oneOf":[{"required":["a"]}]}`: `{"description":"The input must fit this schema: {\"oneOf\":[{\"required\":[\"a\"]}]}","type":"object"}`,
	`{"properties":{"ids[]":{}}}`:    `{"description":"The input must fit this schema: {\"properties\":{\"ids[]\":{}}}","type":"object"}`,
}

func TestSchemasAreMadeSafe(t *testing.T) {
	for declared, want := range schemas {
		if got := toolSchema([]byte(declared)); string(got) != want {
			t.Errorf("%.200s became %.200s, not %s", declared, got, want)
		}
	}
}

func FuzzToolSchema(f *testing.F) {
	for declared := range schemas {
		f.Add(declared[:min(len(declared), 2000)])
	}
	metaSchema := jsonschema.NewCompiler().MustCompile(jsonschema.Draft2020.String())
	f.Fuzz(func(t *testing.T, declared string) {
		text := toolSchema([]byte(declared))
		schema := pt.Must(jsonschema.UnmarshalJSON(bytes.NewReader(text))).(object)
		if err := metaSchema.Validate(schema); err != nil || schema["type"] != "object" || !isPlainObject(schema) {
			t.Errorf("%s became %s: %v", declared, text, err)
		}
	})
}

func FuzzFormSchema(f *testing.F) {
	f.Add(anyObject)
	f.Add(`{"type":"object","properties":{"a":{},"b":{"type":["integer","null"]},"c":{"type":null}}}`)
	f.Fuzz(func(t *testing.T, declared string) {
		if wire.CheckElicitSchema([]byte(declared)) != nil {
			return
		}
		var form object
		pt.Check(t, json.Unmarshal(formSchema([]byte(declared)), &form))
		for name, field := range form["properties"].(object) {
			if _, isOne := field.(object)["type"].(string); !isOne {
				t.Errorf("%q of %s has no single type", name, declared)
			}
		}
	})
}
