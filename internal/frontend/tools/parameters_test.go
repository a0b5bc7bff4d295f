package tools

import (
	"encoding/json"
	"strings"
	"testing"
)

var sample = parameters{
	{name: "file_path", kind: text}, {name: "start_line", kind: integer, fallback: 7}, {name: "force", kind: boolean},
	{name: "suggestion_ids", kind: list}, {name: "action", kind: text, choices: []string{"apply", "list"}},
}

func TestSloppyArgumentsAreAccepted(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"file_path":      {`12`: `"12"`, `true`: `"true"`, `" a "`: `" a "`},
		"start_line":     {`"12"`: `12`, `"12.0"`: `12`, `12.0`: `12`, `null`: `7`, `""`: `7`},
		"force":          {`1`: `true`, `" Yes "`: `true`, `"false"`: `false`, `0`: `false`},
		"action":         {`"Apply"`: `"apply"`},
		"suggestion_ids": {`[1,2.0]`: `["1","2"]`, `"[1, \"2\"]"`: `["1","2"]`, `" 1, ,2"`: `["1","2"]`, `3`: `["3"]`, `" "`: `[]`, `null`: `null`},
	} {
		for given, want := range cases {
			var got map[string]json.RawMessage
			if err := sample.decode([]byte(`{"`+name+`":`+given+`}`), &got); err != nil || string(got[name]) != want {
				t.Errorf("%s = %s: got %s, %v; want %s", name, given, got[name], err, want)
			}
		}
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for given, want := range map[string]string{
		`{"line": 1}`: `did you mean "start_line"`, `{"filePath": 1}`: `did you mean "file_path"`,
		`{"pattern_ids": 1}`: `did you mean "suggestion_ids"`, `{"forc": 1}`: `did you mean "force"`,
		`{"start_line": true}`: "must be an integer", `{"start_line": 1.5}`: "must be an integer", `{"start_line": 0}`: "from 1",
		`{"start_line": 1e99}`: "must be an integer", `{"force": "maybe"}`: "true or false", `{"action": "undo"}`: "one of apply, list",
		`{"suggestion_ids": "[1,"}`: "array", `{"suggestion_ids": [{}]}`: "array", `{"file_path": []}`: "a string", `[]`: "JSON object",
	} {
		if err := sample.decode([]byte(given)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", given, err, want)
		}
	}
}

// FuzzDecode checks that coercion is done after one pass.
func FuzzDecode(f *testing.F) {
	f.Add(`{"start_line": "3", "force": "no", "suggestion_ids": "[1]", "file_path": 2}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var once, twice json.RawMessage
		if sample.decode([]byte(raw), &once) != nil {
			return
		}
		if err := sample.decode(once, &twice); err != nil || string(once) != string(twice) {
			t.Errorf("%s became %s, %v", once, twice, err)
		}
	})
}
