package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/profile"
)

func describeContext(c *profile.Context) string {
	if c == nil {
		return ""
	}
	call := 0
	if c.Call != nil {
		call = c.Call.Index
	}
	return fmt.Sprintf("%s/%d:%s", describeContext(c.Parent), call, c.Function.Name)
}

func describeAccess(a profile.Access) string {
	if a.Site == nil {
		return "initial data"
	}
	if a.Instr == nil {
		return describeContext(a.Context) + " " + a.Address.Text
	}
	return fmt.Sprint(describeContext(a.Context), " ", a.Instr.Index, " ", a.Kind, " ", a.Address.Text)
}

// describeProfile gives a sorted line for everything that a run recorded.
func describeProfile(p *profile.Profile) []string {
	var lines []string
	for _, c := range p.Contexts {
		name := describeContext(c)
		lines = append(lines, fmt.Sprintln(name, "entered", c.Entries, c.Recursive))
		for call, run := range c.Calls {
			lines = append(lines, fmt.Sprintln(name, "call", call.Index, run.Made, run.Entered, len(run.Callees)))
		}
		for loop, run := range c.Loops {
			lines = append(lines, fmt.Sprintln(name, "loop", loop.Start.Line, run.Entries, run.Finished, run.Iterations, run.Longest))
		}
	}
	for _, d := range p.Dependencies {
		carrier := describeContext(d.Recursion)
		if d.Carrier != nil {
			carrier = fmt.Sprint(describeContext(d.Carrier.Context), " loop ", d.Carrier.Loop.Header.Index)
		}
		lines = append(lines, fmt.Sprintln(d.Type, describeAccess(d.Source), "to", describeAccess(d.Sink), "by", carrier))
	}
	for block := range p.RanBlocks {
		lines = append(lines, fmt.Sprintln(block.Function.Name, "ran", block.Index))
	}
	for f := range p.OnOtherThreads {
		lines = append(lines, fmt.Sprintln(f.Name, "on another thread"))
	}
	slices.Sort(lines)
	return lines
}

// checkLogging builds a program with and without logged loops and settling sites, and compares all that the two runs record.
// It returns how many loops were logged.
func checkLogging(t *testing.T, files map[string]string, script string) (logged int) {
	t.Helper()
	var outputs []string
	var recorded [][]string
	for _, hooksOnly := range []bool{true, false} {
		p := newProjectOn(t, files, platform{hooksOnly: hooksOnly})
		outputs = append(outputs, p.instrumented(script))
		if failed := p.profile().Uninstrumented; len(failed) > 0 {
			t.Fatal(failed[0].Failure)
		}
		recorded = append(recorded, describeProfile(p.profile()))
		if logged = strings.Count(p.shell(p.env, "nm prog"), "__lathe_body"); hooksOnly && logged > 0 {
			t.Fatal("the reference logs loops")
		}
	}
	if outputs[0] != outputs[1] {
		t.Errorf("printed %q with hooks, and %q with logs", outputs[0], outputs[1])
	}
	for i, fault := range []string{"missing", "invented"} {
		for _, line := range recorded[i] {
			if _, found := slices.BinarySearch(recorded[1-i], line); !found {
				t.Errorf("%s with logs: %s", fault, line)
			}
		}
	}
	return logged
}

func readFolder(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(folder))(t) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(folder, entry.Name())))(t))
	}
	return files
}

func TestLoggedLoopsRecordWhatHooksDo(t *testing.T) {
	t.Parallel()
	const script = `$CC -c shapes.c strides.c own_math.c && $CXX -std=c++17 objects.cpp settling.cpp shapes.o strides.o own_math.o -pthread -o prog && ./prog`
	files := readFolder(t, "testdata/logging")
	marked := strings.Count(fmt.Sprint(files), "// logged")
	if logged := checkLogging(t, files, script); logged != marked {
		t.Errorf("%d loops are logged, and %d are marked so", logged, marked)
	}
}

func TestLoggingLetsAProgramOverrideALibrarysFunction(t *testing.T) {
	t.Parallel()
	checkLogging(t, map[string]string{
		"library.c": `__attribute__((noinline)) double cost(int i) { return i; }
			void run(double *a, int n) { for (int i = 0; i < n; i++) a[i] = cost(i); }`,
		"main.c": `#include <stdio.h>
			void run(double *, int);
			static double sum, a[50];
			double cost(int i) { return sum += i; }
			int main(void) { run(a, 50); printf("%g\n", a[49]); }`,
	}, "$CC -fPIC -shared library.c -o libk.so && $CC main.c ./libk.so -o prog && ./prog")
}
