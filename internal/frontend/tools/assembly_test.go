package tools

import (
	"encoding/json"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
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
		{"run_code", `{"code": "int main() {}", "compiler": "local"}`, `{"`, "hidden by --tools readonly", true},
	} {
		answer := s.call(t, s.caller, test.tool, json.RawMessage(test.arguments))
		if answer.IsError != test.fails || !strings.HasPrefix(answer.Text, test.start) || !strings.Contains(answer.Text, test.part) {
			t.Errorf("%s %s: %+v", test.tool, test.arguments, answer)
		}
	}
}

func TestAssemblyWorksStraightAfterABuild(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p src/dot.c)\ntarget_include_directories(p PRIVATE include)\n",
		"meson.build":    "project('p', 'c')\nstatic_library('p', 'src/dot.c', include_directories: 'include')\n",
		"Makefile":       "dot.o:\n\tgcc -Iinclude -c src/dot.c\n",
	} {
		call := Call{Env: pt.Env(t), Dir: pt.Dir(t, map[string]string{
			name: rules, "include/vec.h": "#define WIDTH 1234\n", "src/dot.c": "#include \"vec.h\"\nint width(void) { return WIDTH; }\n",
		})}
		built := callBuild(t, buildTool(), call, object{})
		listing := assemblyTool().Handler(t.Context(), call, json.RawMessage(`{"file_path": "src/dot.c", "options": "-O2"}`))
		if !built.Success || listing.IsError || !strings.Contains(listing.Text, "1234") {
			t.Errorf("%s: %+v\n%s", name, built, listing.Text)
		}
	}
}
