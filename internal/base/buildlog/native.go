package buildlog

import (
	"regexp"
	"strings"
)

var (
	makeLine      = regexp.MustCompile(`^\S*make(?:\[\d+\])?: (.*)`)
	makefileError = regexp.MustCompile(`^` + placePattern + `: \*\*\* (.*)`)
)

// ReadNative reads the output of a C or C++ build, of its tests, or of both.
// The error is that of a stream that could not be read.
func ReadNative(log Log, paths Paths) (Report, error) {
	var report Report
	where := &locator{Paths: paths}
	n := &native{
		locator: where, report: &report,
		compiler: compiler{locator: where, report: &report},
		linker:   linker{locator: where, report: &report},
		cmake:    cmake{locator: where, report: &report},
		ctest:    ctest{locator: where, running: map[string]*program{}},
		meson:    meson{locator: where, report: &report},
		program:  newProgram(where),
	}
	// Standard output comes first: it names the folders that make entered, and the test that a crash ended.
	var stdout, stderr tail
	if err := eachLine(log.Stdout, maxLine, func(line string) { stdout.add(line); report.Printed.add(markCut(line)); n.read(line) }); err != nil {
		return report, err
	}
	n.endStream()
	if err := eachLine(log.Stderr, maxLine, func(line string) { stderr.add(line); n.read(line) }); err != nil {
		return report, err
	}
	n.endStream()

	report.merge(n.ctest.finish(log.Ending))
	report.merge(n.meson.finish())
	report.merge(n.program.finish(log.Name, log.Ending))
	switch {
	case log.Ending == "" || len(report.Failures) > 0:
	case report.Errors.Total > 0:
		report.Errors.merge(n.unexplained) // Alone, they say less than the end of both streams.
	case !n.program.clues.empty():
		report.fail(log.Name, n.program.explain(log.Name+" "+log.Ending))
	}
	report.settle(log, &stdout, &stderr)
	return report, nil
}

// native hands each line to the reader that understands it, and follows the jobs of make and Ninja.
type native struct {
	*locator
	report   *Report
	compiler compiler
	linker   linker
	cmake    cmake
	ctest    ctest
	meson    meson
	program  *program

	// unexplained has the failed jobs in which no reader found an error.
	unexplained List
	// ninjaJob is the target of the failed job whose output is being read.
	ninjaJob     string
	jobOutput    tail
	errorsBefore int
}

func (n *native) read(line string) {
	// The messages of Boost.Test look like a compiler's.
	if n.ctest.read(line) || n.meson.read(line) || n.cmake.read(line) || n.program.boost.read(line) {
		return
	}
	if n.readBuildTool(line) || n.linker.read(line) {
		n.compiler.read("") // Ends the diagnostic above.
		return
	}
	if !n.compiler.read(line) {
		n.program.read(line)
		n.jobOutput.add(line)
	}
}

// readBuildTool reports whether the line came from make or Ninja, or only sums up earlier errors.
func (n *native) readBuildTool(line string) bool {
	if n.ninjaJob != "" && hasPrefix(line, "[", "ninja: ", "FAILED: ") {
		n.endJob(n.ninjaJob)
	}
	if !strings.Contains(line, ": ") {
		return false
	}
	if target, failed := strings.CutPrefix(line, "FAILED: "); failed {
		n.endJob("")
		n.ninjaJob = strings.TrimSpace(target)
		return true
	}
	if contains(line, "ld returned 1 exit", "linker command failed", "too many errors emitted", "warnings being treated as errors") {
		return true
	}
	if strings.Contains(line, ": *** ") {
		if m := makefileError.FindStringSubmatch(line); m != nil && !makeLine.MatchString(line) {
			n.fail(n.at(place{m[1], m[2]}, "error: make: "+m[3]))
			return true
		}
	}
	text, isTool := strings.CutPrefix(line, "ninja: ")
	if !isTool && strings.Contains(line, "make") {
		if m := makeLine.FindStringSubmatch(line); m != nil {
			text, isTool = m[1], true
		}
	}
	if !isTool {
		return false
	}
	switch {
	case strings.HasPrefix(text, "Entering directory "):
		n.enter(strings.Trim(strings.TrimPrefix(text, "Entering directory "), "`'"))
	case strings.HasPrefix(text, "*** ["):
		n.endJob(text[len("*** "):])
	case strings.HasPrefix(text, "*** No "):
		n.fail("error: make: " + text[len("*** "):])
	case hasPrefix(text, "error: ", "fatal: ") && !strings.HasSuffix(text, "subcommand failed"):
		n.fail("error: ninja: " + text[len("error: "):])
	case strings.HasSuffix(text, "No such file or directory"):
		n.jobOutput.add(line)
	}
	return true
}

func (n *native) fail(entry string) {
	n.endJob("")
	n.report.Errors.Add(entry)
}

// endJob closes a job, which failed if it has a name. Outer makes that pass a failure on print nothing else.
func (n *native) endJob(name string) {
	errors := n.compiler.errors + n.linker.errors + n.cmake.errors + n.meson.errors
	if name != "" && errors == n.errorsBefore && len(n.jobOutput.text) > 0 {
		n.unexplained.Add("error: failed: " + Clip(name, maxName) + "\n" + n.jobOutput.last(maxEntry/2))
	}
	n.ninjaJob, n.jobOutput.text, n.errorsBefore = "", n.jobOutput.text[:0], errors
}

func (n *native) endStream() {
	n.cmake.flush()
	n.compiler.flush()
	n.linker.flush()
	n.ctest.endStream()
	n.meson.finish()
	n.endJob(n.ninjaJob)
}
