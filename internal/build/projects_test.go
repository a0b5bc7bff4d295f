package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/toolchain"
)

var fileMarker = regexp.MustCompile(`(?m)^-- (\S+) --\n`)

// testEnv lets rustup find its toolchains from a home of the test's own, and keeps cargo off the network.
func testEnv(t testing.TB) proc.Env {
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	return pt.Env(t).With("RUSTUP_HOME", rustup).With("RUSTUP_AUTO_INSTALL", "0").With("CARGO_NET_OFFLINE", "true")
}

// TestProjects runs the real tools on the broken projects in testdata. Above its files, each has paragraphs of:
//
//	env KEY=VALUE                 for this paragraph; "env clang" selects clang
//	in FOLDER
//	cargo|build errors|tests ...  the command, or for "build" the arguments if they start with "-"
//	error|warning|test PATTERN    one for every entry, in any order; "..." matches anything, " OR " offers a choice, "<end>" ends it
//	run SCRIPT                    before the call
//	ran|output PATTERN            for the commands, joined by "; ", and for the text that the answer keeps
//	ends PATTERN                  for "success=false exit=101 passed=1 failed=2 ignored=0", then the notes
func TestProjects(t *testing.T) {
	for _, path := range pt.Must(filepath.Glob("testdata/*.txtar")) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, files := pt.Read(t, path), map[string]string{}
			parts := fileMarker.Split(archive, -1)
			for i, marker := range fileMarker.FindAllStringSubmatch(archive, -1) {
				files[marker[1]] = parts[i+1]
			}
			dir := pt.Dir(t, files)
			for paragraph := range strings.SplitSeq(strings.TrimSpace(parts[0]), "\n\n") {
				checkParagraph(t, dir, paragraph)
			}
		})
	}
}

func checkParagraph(t *testing.T, dir, paragraph string) {
	r := Request{Env: testEnv(t), Dir: dir}
	tool := Native
	want := map[string][]string{}
	for line := range strings.SplitSeq(paragraph, "\n") {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "#":
		case "run":
			pt.Shell(t, r.Env, r.Dir, rest)
		case "in":
			r.Dir = filepath.Join(dir, rest)
		case "env":
			if key, value, isPair := strings.Cut(rest, "="); isPair {
				r.Env = r.Env.With(key, value)
			} else {
				clang := pt.Must(toolchain.FindClang(t.Context(), r.Env, ""))
				r.Env = r.Env.With("CC", clang.CC).With("CXX", clang.CXX)
			}
		case "cargo", "build":
			kind, command, _ := strings.Cut(rest, " ")
			if r.Tests, r.Command = kind == "tests", command; word == "cargo" {
				tool = Cargo
			} else if strings.HasPrefix(command, "-") {
				r.Command, r.Args = "", strings.Fields(command)
			}
		default:
			want[word] = append(want[word], rest)
		}
	}
	result := pt.Must(tool(t.Context(), r))
	got := map[string][]string{"error": result.Errors.Entries, "warning": result.Warnings.Entries, "ends": {fmt.Sprintf(
		"success=%v exit=%d passed=%d failed=%d ignored=%d %s", result.Success(), result.ExitCode, result.Passed, result.Failed, result.Ignored, result.Notes)}}
	for _, f := range result.Failures {
		got["test"] = append(got["test"], f.Test+" | "+f.Message)
	}
	if want["ran"] != nil {
		got["ran"] = []string{strings.Join(result.Commands, "; ")}
	}
	if output := result.Output(2000); output != "" && (want["output"] != nil || result.Passed > 0) {
		got["output"] = []string{output}
	}
	for _, kind := range []string{"error", "warning", "test", "ends", "ran", "output"} {
		left := slices.Clone(got[kind])
		for _, pattern := range want[kind] {
			matcher := regexp.MustCompile("(?s)^(?:" + strings.NewReplacer(`\.\.\.`, ".*", " OR ", "|", "<end>", "$").Replace(regexp.QuoteMeta(pattern)) + ")")
			if i := slices.IndexFunc(left, matcher.MatchString); i >= 0 {
				left = slices.Delete(left, i, i+1)
			} else {
				t.Errorf("%q lacks %s %s", result.Commands, kind, pattern)
			}
		}
		for _, entry := range left {
			t.Errorf("%q has the unexpected %s %s", result.Commands, kind, entry)
		}
	}
	t.Logf("%q gave:\n%s", result.Commands, strings.Join(slices.Concat(got["error"], got["warning"], got["test"], got["output"]), "\n--\n"))
}
