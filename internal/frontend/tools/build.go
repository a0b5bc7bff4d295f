package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	builder "lathe/internal/build"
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
	return newTool(name, description, Annotations{Destructive: true}, params, func(ctx context.Context, call Call, raw json.RawMessage) (object, error) {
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
			fields := object{}
			fields.setText("output_dir", result.OutputDir)
			return fields, err
		}
		return describeBuild(result, r.Tests), nil
	})
}

// describeBuild spends the answer's bytes on errors, then on failed tests, then on output and warnings.
func describeBuild(r builder.Result, tests bool) object {
	fields := object{"success": r.Success(), "exit_code": r.ExitCode, "output_dir": r.OutputDir, "commands": r.Commands}
	fields.setIf(!r.Success(), "status", "failed")
	fields.setText("note", strings.Join(r.Notes, " "))
	if !tests && r.Failed > 0 { // Whoever asked for errors may look nowhere else.
		r.Errors.Add(fmt.Sprintf("%d of the tests failed: see failed_tests", r.Failed))
	}
	const namesAndCounts = 300
	room := maxBuildAnswer - namesAndCounts - encodedSize(fields)
	setEntries(fields, "errors", r.Errors.Entries, r.Errors.Total, &room, buildlog.Clip)
	if tests || r.Failed > 0 {
		fields["passed"], fields["failed"], fields["ignored"] = r.Passed, r.Failed, r.Ignored
		setEntries(fields, "failed_tests", r.Failures, r.Failed, &room, func(f buildlog.FailedTest, limit int) buildlog.FailedTest {
			f.Message = buildlog.Clip(f.Message, limit)
			return f
		})
	}
	fields.setText("output", fitOutput(r, tests, &room))
	if tests {
		fields.setIf(r.Warnings.Total > 0, "warnings_omitted", r.Warnings.Total)
	} else {
		setEntries(fields, "warnings", r.Warnings.Entries, r.Warnings.Total, &room, buildlog.Clip)
	}
	return fields
}

// fitOutput returns as much of the command's text as there is room for, beside a few warnings.
func fitOutput(r builder.Result, tests bool, room *int) string {
	const least = 200
	available := *room
	if !tests {
		available -= min(encodedSize(r.Warnings.Entries), maxBuildAnswer/4)
	}
	for limit := available; limit >= least; limit -= limit / 8 { // Escapes make it grow.
		if output := r.Output(limit); encodedSize(output) <= available {
			*room -= encodedSize(output)
			return output
		}
	}
	if r.Output(least) == "" {
		return ""
	}
	return "[… see output_dir …]"
}

// setScriptFailure adds the end of a failed script's output, and the build errors in all of it.
func (o object) setScriptFailure(script *project.ScriptError) {
	o.setOutput("stderr", script.Output())
	if errors, room := script.BuildErrors(), maxBuildAnswer/2; errors.Total > 0 {
		setEntries(o, "errors", errors.Entries, errors.Total, &room, buildlog.Clip)
	}
}

// setEntries adds as many entries as there is room for, and counts the others.
// A list that is cut uses up the room, so that nothing less important takes the place of its rest.
func setEntries[E any](fields object, key string, entries []E, total int, room *int, clip func(E, int) E) {
	crowded := encodedSize(entries) > *room
	shown := []E{}
	for i, entry := range entries {
		if crowded && i > 0 {
			entry = clip(entry, briefEntry)
		}
		if *room -= encodedSize(entry) + len(","); *room < 0 {
			break
		}
		shown = append(shown, entry)
	}
	fields[key] = shown
	fields.setIf(total > len(shown), key+"_omitted", total-len(shown))
}

// encodedSize is a value's length in an answer.
func encodedSize(value any) int {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings and numbers always encode.
	return text.Len()
}
