package build

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/proc"
)

// This file matches ctest's tests with the targets that make their programs, so that a call for one
// need not build all. Whatever cannot be matched leaves the build or the test run whole.

const (
	// apiFolder is where CMake's file API takes questions and leaves answers.
	apiFolder   = ".cmake/api/v1"
	listTimeout = time.Minute
)

var listedCommand = regexp.MustCompile(`^(\d+): Test command: (.*)`)

func isTestFilter(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return slices.Contains([]string{"--tests-regex", "--label-regex", "--tests-information", "--rerun-failed"}, name) ||
		len(arg) >= 2 && slices.Contains([]string{"-R", "-L", "-I"}, arg[:2]) && arg != "-LE"
}

func (b cmakeBuild) askForTargets(context.Context, *step) string {
	if dir := filepath.Join(b.binary, apiFolder, "query", "client-lathe"); os.MkdirAll(dir, 0o777) == nil {
		_ = os.WriteFile(filepath.Join(dir, "codemodel-v2"), nil, 0o666) // Without an answer, all is built.
	}
	return ""
}

// buildOnlyTested limits the build to the programs of the tests that the filter selects.
func (b cmakeBuild) buildOnlyTested(ctx context.Context, build *step) string {
	made := b.artifacts()
	var targets []string
	for _, test := range b.listTests(ctx) {
		if made.targetOf(test.words[0]) == "" {
			return ""
		}
		for _, word := range test.words {
			if target := made.targetOf(word); target != "" && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	if len(targets) == 0 {
		return ""
	}
	build.Command = b.build(targets).Command
	return "Only the programs of the selected tests were built: " + listed(targets) + ". Add --target all to build everything."
}

// testOnlyBuilt leaves out the tests of the programs that were not built, which are missing or stale.
func (b cmakeBuild) testOnlyBuilt(ctx context.Context, run *step) string {
	made, all := b.artifacts(), b.listTests(ctx)
	var numbers []string
	for _, test := range all {
		if slices.ContainsFunc(test.words, func(word string) bool { return slices.Contains(b.targets, made.targetOf(word)) }) {
			numbers = append(numbers, test.number)
		}
	}
	if len(numbers) == len(all) || slices.Contains(b.targets, "all") {
		return ""
	} else if len(numbers) == 0 {
		return "No test runs " + listed(b.targets) + " itself, so all tests ran, with their programs as they were last built."
	}
	run.Args = append(run.Args, "-I", "0,0,0,"+strings.Join(numbers, ","))
	return "Only the tests of " + listed(b.targets) + " were run."
}

type listedTest struct {
	number string
	// words are the program and its arguments.
	words []string
}

// listTests reads ctest's text, since its JSON has no command for a program that is not built yet.
func (b cmakeBuild) listTests(ctx context.Context) (tests []listedTest) {
	list := b.ctest("--show-only", "--verbose").Command
	list.Timeout = listTimeout
	shown, err := proc.Run(ctx, list)
	if err != nil || shown.Code != 0 {
		return nil
	}
	missing := ""
	for line := range strings.Lines(shown.Stdout) {
		line = strings.TrimSuffix(line, "\n")
		if program, found := strings.CutPrefix(line, "Could not find executable "); found {
			missing = program
		}
		m := listedCommand.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		words, _ := shellquote.Split(m[2]) // The words before an open quote are still of use.
		if missing != "" {
			words, missing = append([]string{missing}, words...), ""
		}
		if len(words) == 0 {
			return nil
		}
		tests = append(tests, listedTest{m[1], words})
	}
	return tests
}

// artifacts maps the files that a build makes to their targets. A program is also there under its target's name,
// by which the short form of add_test calls it.
type artifacts map[string]string

func (a artifacts) targetOf(word string) string { return a[filepath.Clean(word)] }

func (b cmakeBuild) artifacts() artifacts {
	replies := filepath.Join(b.binary, apiFolder, "reply")
	entries, _ := os.ReadDir(replies) // CMake deletes those of its earlier runs.
	made := artifacts{}
	for _, entry := range entries {
		var target struct {
			Name, Type string
			Artifacts  []struct{ Path string }
		}
		if !strings.HasPrefix(entry.Name(), "target-") || !readJSON(filepath.Join(replies, entry.Name()), &target) {
			continue
		}
		for _, artifact := range target.Artifacts {
			made[anchored(b.binary, artifact.Path)] = target.Name
		}
		if target.Type == "EXECUTABLE" {
			made[target.Name] = target.Name
		}
	}
	return made
}

func readJSON(path string, value any) bool {
	text, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(text, value) == nil
}
