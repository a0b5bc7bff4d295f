package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	builder "lathe/internal/build"
	"lathe/internal/frontend/answer"
	"lathe/internal/workspace/project"
)

const (
	buildErrors  = "build_errors"
	testFailures = "test_failures"

	// maxBuildAnswer is the most bytes that an answer has.
	maxBuildAnswer = 9500
	// briefEntry is what entries after the first are cut to when not all of them fit.
	briefEntry = 400
)

type buildArguments struct {
	Command    string   `json:"command"`
	Args       []string `json:"args"`
	Directory  string   `json:"directory"`
	OutputType string   `json:"output_type"`
	Timeout    int      `json:"timeout_seconds"`
}

func cargoTool() Tool {
	return defineBuild("cargo",
		"Run a cargo command and return only its errors and warnings, or its failed tests. The full output is in output_dir.",
		parameter{name: "command", kind: text, required: true, about: `Such as "build", "clippy", "+nightly test" or "nextest run".`},
		"Passed to cargo unchanged, without a shell.", "Default: test_failures for a command that runs tests.",
		func(ctx context.Context, r *builder.Request, outputType string) (builder.Result, error) {
			r.Tests = r.Tests || outputType == "" && builder.CargoRunsTests(r.Command, r.Args)
			return builder.Cargo(ctx, *r)
		})
}

func buildTool() Tool {
	return defineBuild("build",
		"Build a C or C++ project in place with CMake, Meson, Make or Ninja, and return only its errors and warnings, "+
			"or its failed tests. The full output is in output_dir.",
		parameter{name: "command", kind: text, about: "A program to run instead of the detected build, without a shell."},
		"For the command or the detected tool: -DNAME=VALUE, --preset NAME, --target NAME; the rest go to the build, or to the test runner for tests.",
		"test_failures builds and then runs the tests. Default: build_errors.",
		func(ctx context.Context, r *builder.Request, _ string) (builder.Result, error) {
			return builder.Native(ctx, *r)
		})
}

func defineBuild(name, description string, command parameter, aboutArgs, aboutType string, run func(context.Context, *builder.Request, string) (builder.Result, error)) Tool {
	params := parameters{
		command,
		{name: "args", kind: list, verbatim: true, about: aboutArgs},
		{name: "directory", kind: text, about: "The project's folder. Default: the current one."},
		{name: "output_type", kind: text, choices: []string{buildErrors, testFailures}, about: aboutType},
		{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for the whole call."},
	}
	return newTool(name, description, Annotations{Destructive: true}, params, func(ctx context.Context, call Call, raw json.RawMessage) (*answer.Build, error) {
		var args buildArguments
		if err := params.decode(raw, &args); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r := builder.Request{
			Env: call.Env, Dir: project.Absolute(call.Env, call.Dir, args.Directory), Command: args.Command, Args: args.Args,
			Tests: args.OutputType == testFailures, Timeout: time.Duration(args.Timeout) * time.Second, Progress: call.Progress,
		}
		result, err := run(ctx, &r, args.OutputType)
		if err != nil {
			return &answer.Build{OutputDir: result.OutputDir}, err
		}
		return describeBuild(result, r.Tests), nil
	})
}

// describeBuild spends the answer's bytes on errors, then on failed tests, then on output and warnings.
func describeBuild(r builder.Result, tests bool) *answer.Build {
	b := &answer.Build{OutputDir: r.OutputDir, BuildResult: &answer.BuildResult{Success: r.Success(), ExitCode: r.ExitCode, Commands: r.Commands}}
	if b.Note = say(strings.Join(r.Notes, " ")); !b.Success {
		b.Status = answer.Failed
	}
	if !tests && r.Failed > 0 { // Whoever asked for errors may look nowhere else.
		r.Errors.Add(fmt.Sprintf("%d of the tests failed: see failed_tests", r.Failed))
	}
	const namesAndCounts = 300
	room := maxBuildAnswer - namesAndCounts - len(encode(b))
	b.Errors, b.ErrorsOmitted = fit(r.Errors.Entries, r.Errors.Total, &room, buildlog.Clip)
	if tests || r.Failed > 0 {
		b.Tests = &answer.Tests{Passed: r.Passed, Failed: r.Failed, Ignored: r.Ignored}
		b.Failures, b.FailuresOmitted = fit(r.Failures, r.Failed, &room, func(f buildlog.FailedTest, limit int) buildlog.FailedTest {
			f.Message = buildlog.Clip(f.Message, limit)
			return f
		})
	}
	b.Output = fitOutput(r, tests, &room)
	if tests {
		b.WarningsOmitted = r.Warnings.Total
	} else {
		b.Warnings, b.WarningsOmitted = fit(r.Warnings.Entries, r.Warnings.Total, &room, buildlog.Clip)
	}
	return b
}

// fitOutput returns as much of the command's text as there is room for, beside a few warnings.
func fitOutput(r builder.Result, tests bool, room *int) string {
	const least = 200
	available := *room
	if !tests {
		available -= min(len(encode(r.Warnings.Entries)), maxBuildAnswer/4)
	}
	for limit := available; limit >= least; limit -= limit / 8 { // Escapes make it grow.
		if output := r.Output(limit); len(encode(output)) <= available {
			*room -= len(encode(output))
			return output
		}
	}
	if r.Output(least) == "" {
		return ""
	}
	return "[… see output_dir …]"
}

// scriptFailure describes the script that caused an error, or returns nil if none did.
func scriptFailure(err error) *answer.ScriptFailure {
	script, ok := errors.AsType[*project.ScriptError](err)
	if !ok {
		return nil
	}
	failure := &answer.ScriptFailure{}
	failure.Stderr, failure.StderrLength = endOf(script.Output())
	if found, room := script.BuildErrors(), maxBuildAnswer/2; found.Total > 0 {
		failure.Errors, failure.ErrorsOmitted = fit(found.Entries, found.Total, &room, buildlog.Clip)
	}
	return failure
}

// fit returns as many entries as there is room for, and counts the others.
// A list that is cut uses up the room, so that nothing less important takes the place of its rest.
func fit[E any](entries []E, total int, room *int, clip func(E, int) E) (shown []E, omitted int) {
	crowded := len(encode(entries)) > *room
	shown = []E{}
	for i, entry := range entries {
		if crowded && i > 0 {
			entry = clip(entry, briefEntry)
		}
		if *room -= len(encode(entry)) + len(","); *room < 0 {
			break
		}
		shown = append(shown, entry)
	}
	return shown, max(0, total-len(shown))
}
