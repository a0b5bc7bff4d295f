package asm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"lathe/internal/testutil/explorertest"
	pt "lathe/internal/testutil/projecttest"
)

const (
	doubler = "#include <stdio.h>\nint main(void) { int n = 0; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); fputs(\"done\", stderr); return 3; }\n"
	usesFmt = "int version() { return LIB_fmt; }\n"
)

func TestLibrariesOfTheService(t *testing.T) {
	t.Parallel()
	c := newCaller(t, explorertest.New(t).URL, nil)
	for name, want := range map[string]string{
		"fmt": `^Compiler: g122 .*, fmt 10.2.1\n(?s).*1021`, "FMT@9.1.0": `\b910\b`, "fmt@1000": `fmt 10.0.0`, "fmt@9": `\b910\b`,
		"fmt@3": `^error: .*no version "3" of fmt: FMT 10.2.1, 10.0.0, 9.1.0, trunk$`, "ftm": `^error: .*no library "ftm"`,
	} {
		expect(t, c, Request{Code: usesFmt, Libraries: []string{name}}, want)
	}
	expect(t, c, Request{Code: usesFmt, Libraries: []string{"fmt"}, Compiler: "local"}, `^error: (?s).*libraries were left out`)
	c.Env = c.Env.Without("PATH")
	if found := pt.Must(List(t.Context(), c, "", "fmt")); !slices.Equal(found.Libraries, []string{"fmt: FMT 10.2.1, 10.0.0, 9.1.0, trunk"}) {
		t.Errorf("found %+v", found)
	}
	if found := pt.Must(List(t.Context(), c, "", "languages")); !slices.Contains(found.Languages, "assembly") || found.Libraries != nil {
		t.Errorf("found %+v", found)
	}
}

func TestAnyLanguageOfTheService(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	c := newCaller(t, service.URL, map[string]string{"a.asm": "start:\n ret"})
	expect(t, c, Request{FilePath: "a.asm", Language: "assembly"}, `^error: a local compiler takes`)
	if expect(t, c, Request{Code: "x", Language: "cobol"}, `^error: .*no language "cobol": choose one of c\+\+, c, assembly`); len(service.Received()) > 0 {
		t.Errorf("the service got %+v", service.Received())
	}
	expect(t, c, Request{Code: "start:\n ret", Language: "Assembly"}, `^Compiler: gnuas122 .*\n\nstart:\n ret$`)
	if found := pt.Must(List(t.Context(), c, "assembly", "")); len(found.Local) > 0 || found.Default != "gnuas122" {
		t.Errorf("found %+v", found)
	}
}

func TestShortLinks(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	service.Links = map[string]string{
		"abc123": fmt.Sprintf(`{"sessions": [{"language": "c++", "source": %q, "conformanceview": false, "compilers": [
			{"id": "g95", "options": "-O1", "libs": [{"name": "fmt", "ver": "910"}]}, {"id": "g122", "options": "-O3", "libs": [{"id": "fmt", "ver": "1000"}]}]}]}`, usesFmt),
		"runs": fmt.Sprintf(`{"sessions": [{"language": "c", "source": %q, "executors": [{"stdin": "21", "compiler": {"id": "cg122"}}]}]}`, doubler),
		"here": fmt.Sprintf(`{"sessions": [{"language": "c", "source": %q, "compilers": [{"id": "gcc"}]}]}`, doubler),
		"tree": `{"sessions": [], "trees": [{}]}`,
	}
	c := newCaller(t, service.URL, nil)
	expect(t, c, Request{Link: service.URL + "/z/abc123"}, `^Compiler: g95 .* with -O1, fmt 9.1.0\nSource of link abc123:\nint version`, `also has: g122 with -O3`, `(?m)^version\(\):`)
	expect(t, c, Request{Link: "abc123", Compiler: "g122"}, `^Compiler: g122 .* with -O3, fmt 10.0.0\n`)
	expect(t, c, Request{Link: "abc123", Options: "-fnope"}, `^error: (?s).*fnope.*Source of link`)
	expectOf(t, Run, c, Request{Link: "runs"}, `^Compiler: cg122`, `output:\n42\n`)
	expectOf(t, Run, c, Request{Link: "here"}, `^error: .*not run on this machine`)
	for link, want := range map[string]string{"gone": "has no link gone", "tree": "no editor", "../api": "no short link"} {
		expect(t, c, Request{Link: link}, `^error: .*`+want)
	}
}

func TestRunningASnippet(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	c := newCaller(t, service.URL, map[string]string{"a.c": doubler})
	for compiler, name := range map[string]string{"": "cg122 on", "local": "local gcc"} {
		r := Request{Code: doubler, Language: "c", Compiler: compiler, Stdin: "21"}
		expectOf(t, Run, c, r, `^Compiler: `+name, `\n\nThe program exited with status 3.\nStandard output:\n42\nStandard error:\ndone$`)
		r.Code = "int main(void) { return missing; }"
		expectOf(t, Run, c, r, `^error: .*\nCompilation failed.\nexample.c:1:25: error`, `!The program`)
		r.Code = "int puts(const char *);\nint main(void) { puts(\"first\"); for (int i = 0; i < 99999; i++) puts(\"more\"); }"
		if text := expectOf(t, Run, c, r, `output:\nfirst\n`, `bytes cut`); len(text) > 2*maxStream {
			t.Errorf("the answer has %d bytes", len(text))
		}
	}
	expectOf(t, Run, c, Request{Code: "int main() { delete new int; __builtin_abort(); }", Compiler: "gcc"}, `crashed with status 134`)
	expectOf(t, Run, c, Request{Code: `fn main() { print!("hi") }`, Compiler: "rustc"}, `status 0.\nStandard output:\nhi$`)
	expectOf(t, Run, c, Request{FilePath: "a.c"}, `^error: a file is neither run nor uploaded`)
	expectOf(t, Run, c, Request{Code: doubler, Stdin: strings.Repeat("1", maxStdin+1)}, `^error: .*limit of 1 MiB`)
	c.Env = c.Env.With(URLVariable, off)
	expectOf(t, Run, c, Request{Code: doubler}, `^error: .*turned off; pass compiler "local"`)
}

func TestRunsThatTheServiceEnds(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		`{"code": 143, "didExecute": true, "timedOut": true, "okToCache": true, "buildResult": {"code": 0}}`: `stopped at the service's time limit`,
		`{"code": -1, "buildResult": {"code": 0}, "stderr": [{"text": "No execution available"}]}`:           `^error: (?s).*did not run it: "No execution available"`,
	} {
		c, requests := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
		expectOf(t, Run, c, pinned, want)
		if expectOf(t, Run, c, pinned, want); requests.Load() != 2 {
			t.Errorf("%s was kept", reply)
		}
	}
}
