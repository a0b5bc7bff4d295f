package buildlog

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// The tests of package build run the real tools. These cover versions that a machine may lack,
// and what must hold for any output.

type reader func(Log, Paths) (Report, error)

func read(t testing.TB, with reader, stdout, stderr string) Report {
	t.Helper()
	log := Log{Stdout: strings.NewReader(stdout), Stderr: strings.NewReader(stderr), Name: "tool", Ending: "exited with status 1"}
	report, err := with(log, Paths{Dir: "/demo", Root: "/demo"})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func recorded(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNextest(t *testing.T) {
	report := read(t, ReadCargo, "", recorded(t, "nextest-0.9.132.stderr"))
	want := map[string]string{
		"demo eq":          "src/lib.rs:15:38: assertion `left == right` failed\n  left: 2\n right: 3\nprinted before: hello",
		"demo err":         `Error: "bad"`,
		"demo nopanic":     "src/lib.rs:16:28: note: test did not panic as expected",
		"demo wrong":       "src/lib.rs:17:52: note: panic did not contain expected string",
		"demo thr":         "src/lib.rs:19:42: inner\nalso panicked at src/lib.rs:19:66",
		"demo::ab a_fail":  "tests/ab.rs:1:23: lost",
		"demo::ab b_abort": "(test aborted with signal 6: SIGABRT)",
		"demo::so deep":    "thread 'deep'",
		"demo::ex hangs":   "(test timed out)",
	}
	for _, f := range report.Failures {
		if start, expected := want[f.Suite+" "+f.Test]; !expected || !strings.HasPrefix(f.Message, start) {
			t.Errorf("%s %s: %q, want %q", f.Suite, f.Test, f.Message, start)
		}
	}
	if len(report.Failures) != len(want) || report.Failed != len(want) || report.Passed != 3 || report.Ignored != 1 || report.Errors.Total > 0 {
		t.Errorf("the report is %+v", report)
	}
}

var otherVersions = []struct {
	name           string
	read           reader
	stdout, stderr string
	want           string
}{
	{"a panic before Rust 1.73", ReadCargo, `running 1 test
test eq ... FAILED

failures:

---- eq stdout ----
thread 'eq' panicked at 'assertion failed
  left: 2', src/lib.rs:13:55

failures:
    eq

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
`, "", "src/lib.rs:13:55: assertion failed\n  left: 2"},
	{"a panic in a library", ReadCargo, `running 1 test
failures:
---- eq stdout ----
thread 'eq' (7) panicked at /rustc/1/library/alloc/src/raw_vec.rs:28:5:
capacity overflow
stack backtrace:
   0: alloc::raw_vec::capacity_overflow
             at /rustc/1/library/alloc/src/raw_vec.rs:28:5
   1: demo::eq
             at /demo/src/lib.rs:3:9
failures:
    eq
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
`, "", "src/lib.rs:3:9: capacity overflow"},
	{"clang without a gutter", ReadNative, "", "a.c:2:11: error: expected ';'\nreturn 1\n        ^\n        ;\n1 error generated.\n",
		"a.c:2:11: error: expected ';'\nsuggested: `;`"},
	{"lld", ReadNative, "", "ld.lld: error: undefined symbol: n\n>>> referenced by l.c:4 (/demo/l.c:4)\n>>>               l.o:(main)\n",
		"l.c:4: error: linker: undefined symbol: n"},
	{"GNU ld with line and section", ReadNative, "", "/usr/bin/ld: l.o: in function `main':\n/demo/l.c:4:(.text+0x9): undefined reference to `n'\n",
		"l.c:4: error: linker: undefined reference to `n', function `main'"},
	{"hyperlinks", ReadNative, "", "a.c:1:2: error: no [\x1b]8;;file:///w\x1b\\-Werror=x\x1b]8;;\a]\x1b[K\r\n", "a.c:1:2: error: no [-Werror=x]"},
}

func entries(r Report) []string {
	all := slices.Concat(r.Errors.Entries, r.Warnings.Entries)
	for _, f := range r.Failures {
		all = append(all, f.Message)
	}
	return all
}

func TestOtherVersions(t *testing.T) {
	for _, c := range otherVersions {
		if got := entries(read(t, c.read, c.stdout, c.stderr)); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// Colour codes, repeats and noise of any length change nothing about which errors are found.
func TestErrorsSurviveNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		var log strings.Builder
		var want []string
		for range 1 + random.IntN(20) {
			line := random.IntN(10)
			entry := fmt.Sprintf("a.c:%d:1: error: number %d", line, line)
			if !slices.Contains(want, entry) {
				want = append(want, entry)
			}
			cut := random.IntN(len(entry))
			fmt.Fprintf(&log, "%s\x1b[01;31m\x1b[K%s\n%s\n", entry[:cut], entry[cut:], strings.Repeat("\xff", random.IntN(2)*random.IntN(150_000)))
		}
		if got := entries(read(t, ReadNative, "", log.String())); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range otherVersions {
		f.Add(c.stdout, c.stderr)
	}
	f.Add("", recorded(f, "nextest-0.9.132.stderr")[:1500])
	f.Add(`{"reason":"compiler-message","message":{"level":"error","message":"m","spans":[{"is_primary":true,"expansion":{"span":{}}}],"children":[{"level":"help","spans":[{}]}]}}`,
		"error: failed to run custom build command\n  thread 'main' panicked at b.rs:1:1:\n --> Cargo.toml:1:1\n")
	f.Add("running 2 tests\ntest a ... ", "    Finished x\n     Running a (b)\nerror: test failed, to rerun pass `x`\n  process didn't exit successfully: `a` (signal: 6)\n")
	f.Add("Test project x\n    Start 1: a\n1: [ RUN      ] A.B\n1: a.cc:1: Failure\n1/1 Test #1: a ...***Failed 0.1 sec\n", "CMake Error at a:1 (b):\n  c\nCall Stack\n  d:1 (e)\n")
	f.Add("a host application.\n"+catchRule+"\nb\n"+catchRule+"\nc:1: FAILED:\n  d\ntest cases: 1 | 1 failed\n", "==1==ERROR: AddressSanitizer: x\n    #0 0x1 in f /demo/a.c:1\n")
	f.Add("FAILED: a\nninja: error: b\n", "In file included from a.c:1:\n/usr/b.h: In instantiation of x:\na.c:2:3:   required from here\n/usr/b.h:1:1: error: e\nmake: *** [a] Error 1\n")
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		for _, with := range []reader{ReadCargo, ReadNative} {
			report := read(t, with, stdout, stderr)
			if len(report.Errors.Entries)+len(report.Failures) == 0 {
				t.Error("a failed command has neither an error nor a failed test")
			}
			for _, entry := range entries(report) {
				if len(entry) > maxEntry || !utf8.ValidString(entry) || strings.ContainsAny(entry, "\x00\x1b") {
					t.Errorf("bad entry %q", entry)
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var warnings strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&warnings, "src/a.c:%d:7: warning: unused variable 'idle' [-Wunused-variable]\n %4d |   int idle;\n      |       ^~~~\n", i, i)
	}
	logs := map[string]string{"warnings": warnings.String(), "chatter": strings.Repeat("[12/90] Building C object CMakeFiles/demo.dir/src/module/part.c.o\n", 20_000)}
	for name, text := range logs {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ReadNative(Log{Stdout: io.MultiReader(), Stderr: strings.NewReader(text)}, Paths{Dir: "/demo", Root: "/demo"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
