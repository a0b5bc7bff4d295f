package wrapper

import (
	"slices"
	"strings"
	"testing"
)

func TestCommandSortsItsArguments(t *testing.T) {
	c := parseCommand(strings.Fields("-O3 -I inc -DX=1 -flto -MMD a.c -x c++ b.in -x none c.o -lm -L lib -oprog -Wl,-s -include x.h"), false)
	for role, want := range map[role]string{
		compileFlag: "-O3 -I inc -DX=1 -Xpreprocessor -include -Xpreprocessor x.h", dependencyFlag: "-MMD", sourceInput: "a.c b.in",
		linkInput: "c.o -lm -L lib -Wl,-s", droppedFlag: "-flto",
	} {
		if got := strings.Join(c.words(role), " "); got != want {
			t.Errorf("role %d has %q, want %q", role, got, want)
		}
	}
	if c.output != "prog" || c.plain || c.compileOnly {
		t.Errorf("got %+v", c)
	}
}

func TestCommandsThatMakeNoObjectPassThrough(t *testing.T) {
	for _, args := range []string{"--version", "-E a.c", "-MM a.c", "-S a.c", "-x c -", "-c all.h", "-x c++-header all -o all.pch", ""} {
		if !parseCommand(strings.Fields(args), true).plain {
			t.Errorf("%q would be instrumented", args)
		}
	}
}

func TestDependencyFileNamesTheObject(t *testing.T) {
	for args, want := range map[string]string{
		"-c -MMD -MP src/a.c":              "-MMD -MP -MF a.d -MQ a.o",
		"-c -MD a.c -o out/a.o":            "-MD -MF out/a.d -MQ out/a.o",
		"-c -MD -MT t -MF deps a.c -o o.o": "-MD -MT t -MF deps",
		"-c a.c":                           "",
	} {
		c := parseCommand(strings.Fields(args), false)
		if got := strings.Join(c.dependencyFlags(c.objectFor("a.c")), " "); got != want {
			t.Errorf("%q gives %q, want %q", args, got, want)
		}
	}
}

func FuzzCommandKeepsOnlyGivenWords(f *testing.F) {
	f.Add("-c\n-o\n-x\nc\na.c\n-I")
	f.Fuzz(func(t *testing.T, text string) {
		args := strings.Split(text, "\n")
		for _, a := range parseCommand(args, true).arguments {
			if len(a.words) == 0 || slices.ContainsFunc(a.words, func(word string) bool {
				return !strings.Contains(text, word) && word != "-Xpreprocessor" && word != "-include"
			}) {
				t.Fatalf("%q yields %q", args, a.words)
			}
		}
	})
}
