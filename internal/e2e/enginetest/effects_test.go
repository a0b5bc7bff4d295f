package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/facts"
	"lathe/internal/engine/flow"
)

var effectsComment = regexp.MustCompile(`// effects: (.*)`)

func index(t *testing.T, name, source string) *facts.Index {
	t.Helper()
	p := newProject(t, map[string]string{name: source})
	p.instrumented(buildCommand(name, "$CC", "$CXX", "-O2") + "; ./prog")
	return must(facts.Build(t.Context(), flow.NewProgram(t.Context(), p.profile())))(t)
}

func TestLabelledEffects(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/effects/*"))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			source := string(must(os.ReadFile(path))(t))
			functions := index(t, filepath.Base(path), source).Functions
			for i, line := range strings.Split(source, "\n") {
				label := effectsComment.FindStringSubmatch(line)
				if label == nil {
					continue
				}
				at := slices.IndexFunc(functions, func(f facts.Function) bool { return f.Line == i+1 })
				if at < 0 {
					t.Errorf("line %d has no function", i+1)
				} else if got := describeEffects(functions[at]); got != sortedLabel(label[1]) {
					t.Errorf("line %d: %s has %q, want %q", i+1, functions[at].Name, got, sortedLabel(label[1]))
				}
			}
		})
	}
}

func sortedLabel(label string) string {
	words := strings.Fields(label)
	for i, word := range words {
		if key, names, ok := strings.Cut(word, "="); ok {
			words[i] = key + "=" + strings.Join(slices.Sorted(strings.SplitSeq(names, ",")), ",")
		}
	}
	return strings.Join(words, " ")
}

// describeEffects spells a function's effects as a label does, under the function's own names.
func describeEffects(f facts.Function) string {
	var words []string
	for _, part := range []struct {
		key    string
		access facts.Access
		static bool
	}{{"writes", facts.Write, false}, {"reads", facts.Read, false}, {"unknown", facts.Unknown, false}, {"may-write", facts.Write, true}, {"constants", facts.Read, true}} {
		var names []string
		for _, effect := range f.Effects {
			for _, datum := range effect.Data {
				if effect.Access == part.access && effect.Static == part.static && (part.key != "constants" || effect.Constant) && effect.IsNamed(datum.Name) && datum.Name != "stderr" {
					names = append(names, datum.Name)
				}
			}
		}
		if slices.Sort(names); len(names) > 0 {
			words = append(words, part.key+"="+strings.Join(slices.Compact(names), ","))
		}
	}
	pure, known := f.Pure()
	switch {
	case f.IO != "":
		words = append(words, "io")
	case len(words) == 0 && pure:
		return "pure"
	case len(words) == 0 && !known:
		return "undecided"
	}
	return strings.Join(words, " ")
}

func TestDependenciesOfMemoryAndScalars(t *testing.T) {
	t.Parallel()
	x := index(t, "main.c", `static int cells[8];
static void fill(int *dst, int n) {
    for (int i = 1; i < n; i++)
        dst[i] = dst[i - 1] + 1;
}
int main(void) {
    int sum = 0;
    fill(cells, 8);
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 8; c++) {
            int here = cells[c];
            sum += here;
        }
    cells[2] = sum;
    return 0;
}`)
	var got []string
	for _, d := range x.Dependencies {
		if d.Variable == "i" || d.Variable == "r" || d.Variable == "c" || d.Variable == "n" {
			continue
		}
		text := fmt.Sprintf("%s %s%v %d>%d", d.Type, d.Name, d.Aliases, d.Source.Line, d.Sink.Line)
		for _, carrier := range d.Carriers {
			text += fmt.Sprint(" by ", carrier.Line)
		}
		got = append(got, text+map[bool]string{true: " seen"}[d.Observed])
	}
	want := []string{
		"RAW dst[] 2>4", "RAW dst[cells] 4>4 by 3 seen", "RAW cells[dst] 4>11 seen",
		"RAW sum[] 7>12", "WAW sum[] 7>12", "RAW here[] 11>12",
		"RAW sum[] 12>12 by 9 by 10", "WAR sum[] 12>12", "WAW sum[] 12>12 by 9 by 10",
		"WAW cells[dst] 4>14 seen", "RAW sum[] 7>14", "WAR cells[] 11>14 seen", "RAW sum[] 12>14",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDependenciesThroughLibraries(t *testing.T) {
	t.Parallel()
	x := index(t, "main.cpp", `#include <cstring>
#include <sstream>
#include <string>
#include <sys/utsname.h>
int main() {
    std::istringstream in("a line that is too long to be stored inline\n12");
    std::string line = "old";
    char text[16] = "a,b", *rest;
    int v[4] = {1, 2, 3, 4}, *p = v, number = 0;
    utsname system = {};
    int before = system.sysname[0];
    std::getline(in, line);
    in >> number;
    strtok_r(text, ",", &rest);
    uname(&system);
    int sum = line[20] + text[1] + number + system.sysname[0];
    sum += p[0];
    sum += v[0] + v[1];
    v[0] = sum;
    return before;
}`)
	var got []string
	for _, d := range x.Dependencies {
		if (d.Sink.Line == 11 || d.Sink.Line == 16) && d.Type == "RAW" || d.Sink.Line == 19 && d.Type == "WAR" {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %d>%d %s", d.Variable, d.Source.Line, d.Sink.Line, d.UnknownCall)))
		}
	}
	want := []string{"system 10>11", "system 10>16", "line 12>16", "number 13>16", "text 14>16", "system 15>16 uname", "v 17>19", "v 18>19"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
