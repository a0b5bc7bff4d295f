package tools

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAssemblyAnswersInPlainText(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.caller.Set = ReadOnlyTools
	for _, test := range []struct {
		tool, arguments, start, part string
		fails                        bool
	}{
		{"get_assembly", `{"file_path": "src/main.c", "options": "-O1", "function": "main", "source_lines": "yes"}`, "Compiler: local gcc", "\n; 10: sum += a[i];\n", false},
		{"get_assembly", `{"code": "int f() { return 1 }", "options": "-O1", "compiler": null}`, "Compiler: local g++", "\nexample.cpp:1:19: error", true},
		{"get_assembly", `{"code": "int x;", "option": "-O1"}`, "get_assembly: ", `did you mean "options"`, true},
		{"list_compilers", `{"query": "gcc"}`, `{"status":"success"`, "could not be reached", false},
		{"list_compilers", `{"language": "go"}`, `{"status":"error"`, "c++, c or rust", true},
	} {
		answer := s.call(t, s.caller, test.tool, json.RawMessage(test.arguments))
		if answer.IsError != test.fails || !strings.HasPrefix(answer.Text, test.start) || !strings.Contains(answer.Text, test.part) {
			t.Errorf("%s %s: %+v", test.tool, test.arguments, answer)
		}
	}
}
