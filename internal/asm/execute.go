package asm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

const (
	programFile = "program"
	runTimeout  = 20 * time.Second
	maxStdin    = 1 << 20
	// maxStream is how much of each of a program's two outputs an answer has.
	maxStream = 8 << 10
)

// execution is how a program ran.
type execution struct {
	// ending completes "The program".
	ending         string
	stdout, stderr string
}

// Run compiles a program and runs it: on the service, or here if the request names a local compiler.
// Nothing stands in for a service that is down. A program that fails is no error.
func Run(ctx context.Context, c Caller, r Request) (string, error) {
	wanted := strings.TrimSpace(r.Compiler)
	switch {
	case len(r.Stdin) > maxStdin:
		return "", fmt.Errorf("stdin is over the limit of %d MiB", maxStdin>>20)
	case r.FilePath != "" && wanted == "":
		return "", errors.New(`a file is neither run nor uploaded unasked: pass compiler "local" to run it here, or one of the service's`)
	}
	call, err := c.prepare(ctx, &r)
	if err != nil {
		return "", err
	}
	if r.Link != "" && call.isLocal() {
		return "", errors.New("a link's code is not run on this machine unread: look at it with get_assembly, and pass it as code")
	}
	j := job{source: call.source, options: r.Options, msvc: call.language.isCFamily() && isMSVCStyle(r.Options), libraries: r.Libraries, executes: true, stdin: r.Stdin}
	result, err := call.compile(ctx, j)
	if err != nil {
		return "", err
	}
	if result.notes = append(result.notes, call.linked...); result.failed {
		return "", errors.New(describeFailure(result))
	}
	lines := slices.Concat([]string{compilerLabel + result.compiler}, result.diagnostics, result.notes, []string{"", "The program " + result.ran.ending + "."})
	for _, stream := range [][2]string{{"Standard output:", result.ran.stdout}, {"Standard error:", result.ran.stderr}} {
		if stream[1] != "" {
			lines = append(lines, stream[:]...)
		}
	}
	return strings.Join(lines, "\n"), nil
}

// execute runs the program that was built in a folder, with the caller's rights.
func (c Caller) execute(ctx context.Context, folder, stdin string) (execution, error) {
	var stdout, stderr buildlog.Excerpt
	ran, err := proc.Run(ctx, proc.Command{
		Path: filepath.Join(folder, programFile), Dir: folder, Env: c.Env.With("TMPDIR", folder).With("PWD", folder), Timeout: runTimeout,
		Stdin: strings.NewReader(stdin), StdoutCopy: &stdout, StderrCopy: &stderr, OutputLimit: 1,
	})
	return execution{ran.Ending(), stdout.Within(maxStream), stderr.Within(maxStream)}, err
}

// linkArguments is arguments for a program.
func (i installed) linkArguments(j job, options []string, input string) []string {
	if i.family == rustc {
		if !strings.Contains(strings.Join(options, " "), "--edition") {
			options = append(options, "--edition=2021")
		}
		return append(options, "--color=never", "-o", programFile, input)
	}
	libraries := []string{"-lm"}
	if j.language == cxx && !strings.Contains(i.name, "++") { // A C driver leaves the C++ library out.
		libraries = append(libraries, "-lstdc++")
	}
	for word := range strings.FieldsSeq(j.options) {
		if strings.HasPrefix(word, "-l") {
			libraries = append(libraries, word)
		}
	}
	options = slices.DeleteFunc(options, func(word string) bool { return word == "-c" || word == "-S" })
	return slices.Concat([]string{"-x", string(j.language)}, options, []string{"-pthread", "-fdiagnostics-color=never", "-o", programFile, input}, libraries)
}

// readExecution reads the service's reply to a request to run. Its top level is about the program, and BuildResult about the compiler.
func (r compileReply) readExecution(j job) compilation {
	var result compilation
	if r.BuildResult != nil && r.BuildResult.Code != nil {
		result = r.BuildResult.read(j)
	}
	text := func(lines []outputLine) string {
		var all strings.Builder
		for _, one := range lines {
			all.WriteString(buildlog.Plain([]byte(one.Text)) + "\n")
		}
		return excerpt(all.String(), maxStream)
	}
	switch result.ran = (execution{proc.Result{Code: *r.Code}.Ending(), text(r.Stdout), text(r.Stderr)}); {
	case result.failed:
	case !r.DidExecute:
		result.failed, result.notes = true, append(result.notes, "The service did not run it: "+summarize([]byte(result.ran.stderr)))
	case r.TimedOut:
		result.ran.ending = "was stopped at the service's time limit"
	case r.Truncated:
		result.ran.ending = "was stopped by the service for printing too much"
	}
	return result
}

// excerpt keeps both ends of a long text, and says what it cut.
func excerpt(text string, limit int) string {
	var kept buildlog.Excerpt
	_, _ = kept.Write([]byte(text)) // It never fails.
	return kept.Within(limit)
}
