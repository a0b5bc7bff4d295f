package build

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

var mesonFiles = generatorFiles{"meson.build", "meson-info/meson-info.json", func(binary string) string {
	var info struct{ Directories struct{ Source string } }
	readJSON(filepath.Join(binary, "meson-info", "meson-info.json"), &info)
	return info.Directories.Source
}}

func planMeson(r Request, f folders) (plan, error) {
	args, err := sortArguments(r.Args)
	if err != nil {
		return plan{}, err
	} else if args.preset != "" || args.config != "" {
		return plan{}, errors.New("--preset and --config are CMake's, and this project is built with Meson: pass options such as -Dbuildtype=release")
	}
	binary := relative(r.Dir, f.binary)
	var steps []step
	if !isGenerated(f.binary) {
		steps = append(steps, r.step("meson", slices.Concat([]string{"setup", binary, relative(r.Dir, f.source)}, args.definitions)...))
	} else if len(args.definitions) > 0 {
		steps = append(steps, r.step("meson", slices.Concat([]string{"configure", binary}, args.definitions)...))
	}
	compile := r.step("meson", slices.Concat([]string{"compile", "-C", binary, "--ninja-args=-k0"}, args.targets)...)
	// meson test builds what the selected tests need, but stops at the first error.
	test := r.step("meson", slices.Concat([]string{"test", "-C", binary}, args.others)...)
	switch {
	case !r.Tests:
		compile.Args = append(compile.Args, args.others...)
		steps = append(steps, compile)
	case len(args.others) > 0 && len(args.targets) == 0:
		steps = append(steps, test)
	default:
		if len(args.targets) > 0 {
			test.adjust = func(_ context.Context, s *step) string { return selectMesonTests(s, f.binary, args) }
		}
		steps = append(steps, compile, test)
	}
	return plan{f.locate(steps), f.choice(), f}, nil
}

// selectMesonTests names the tests that run the targets, unless the call names tests itself.
func selectMesonTests(run *step, binary string, args arguments) string {
	var targets []struct{ Name, ID string }
	var tests []struct {
		Name    string
		Depends []string
	}
	readJSON(filepath.Join(binary, "meson-info", "intro-targets.json"), &targets) // Without either, no test is named and all run.
	readJSON(filepath.Join(binary, "meson-info", "intro-tests.json"), &tests)
	built := map[string]bool{}
	for _, target := range targets {
		built[target.ID] = slices.ContainsFunc(args.targets, func(spelled string) bool {
			name, _, _ := strings.Cut(filepath.Base(spelled), ":") // PATH/NAME:TYPE
			return name == target.Name
		})
	}
	var names []string
	for _, test := range tests {
		if slices.Contains(args.others, test.Name) {
			return ""
		} else if slices.ContainsFunc(test.Depends, func(id string) bool { return built[id] }) {
			names = append(names, test.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	run.Args = append(run.Args, names...)
	return "Only the tests of " + listed(args.targets) + " were run."
}
