// Package buildlog reads what compilers, build tools and test runners print, and keeps only the
// errors, warnings and failed tests. It runs nothing. Its memory does not grow with the input,
// and what it returns is valid UTF-8 without control codes.
package buildlog

import (
	"hash/maphash"
	"io"
	"strings"
)

const (
	// maxKept is how many entries of each kind a Report holds. The rest are only counted.
	maxKept = 200
	// maxDistinct is how many entries are remembered in order to recognize their repeats.
	maxDistinct = 100_000
	// maxEntry is the longest text of an error, a warning or a failed test, in bytes.
	maxEntry = 1500
)

// Log is the output of one finished command.
type Log struct {
	Stdout, Stderr io.Reader
	// Name stands for the command in failures that name no test.
	Name string
	// Ending says how the command failed, such as "exited with status 2". It is empty after success.
	Ending string
	// Uncaptured says that Rust's tests printed straight to the streams, where their lines mingle.
	Uncaptured bool
}

// Report is what a Log amounts to. After a failed command it has an error or a failed test.
type Report struct {
	Errors, Warnings List
	Tests
	// Printed is standard output, without cargo's JSON and the lines of Rust's test harness.
	// Remarked is cargo's standard error, without diagnostics and progress.
	Printed, Remarked Excerpt
}

// FailedTest is one test and why it failed. Message begins with the place, if that is known.
type FailedTest struct {
	Test string `json:"test"`
	// Suite is the ctest test or the nextest binary that holds the test.
	Suite   string `json:"suite,omitempty"`
	Message string `json:"message"`
}

// Tests are the results of a test run. Failed also counts those that Failures has no room for.
type Tests struct {
	Failures                []FailedTest
	Passed, Failed, Ignored int
}

// fail counts a failed test and describes it.
func (t *Tests) fail(test, message string) {
	t.Failed++
	t.describe(FailedTest{Test: test, Message: message})
}

// describe is for a failed test that the runner's summary counts.
func (t *Tests) describe(f FailedTest) {
	if len(t.Failures) < maxKept {
		t.Failures = append(t.Failures, FailedTest{Clip(f.Test, maxName), Clip(f.Suite, maxName), Clip(f.Message, maxEntry)})
	}
}

func (t *Tests) merge(other Tests) {
	t.Passed, t.Failed, t.Ignored = t.Passed+other.Passed, t.Failed+other.Failed, t.Ignored+other.Ignored
	for _, f := range other.Failures {
		t.describe(f)
	}
}

// Merge adds the report of a later command of the same build.
func (r *Report) Merge(later Report) {
	r.Errors.merge(later.Errors)
	r.Warnings.merge(later.Warnings)
	r.merge(later.Tests)
	r.Printed, r.Remarked = later.Printed, later.Remarked
}

// settle keeps the promise that no failure goes unreported.
func (r *Report) settle(log Log, stdout, stderr *tail) {
	if log.Ending != "" && r.Errors.Total == 0 && len(r.Failures) == 0 {
		r.Errors.Add(log.Name + " " + log.Ending + endOfOutput(stdout, stderr))
	}
}

func endOfOutput(stdout, stderr *tail) string {
	const room = maxEntry - 2*maxName
	if stderr.complaint != "" {
		return ". Its output begins:\n" + stderr.complaint + "\nand ends:\n" + stderr.last(maxName)
	}
	out := stdout.last(room - len(stderr.last(room*2/3)))
	if end := lines(out, stderr.last(room-len(out))); end != "" {
		return ". Its output ends:\n" + end
	}
	return " and printed no text"
}

// List holds distinct entries in the order in which they came. Its zero value is empty.
type List struct {
	Entries []string
	// Total also counts those that Entries has no room for.
	Total int
	seen  map[uint64]bool
}

var seed = maphash.MakeSeed()

// Add appends an entry unless it is there already.
func (l *List) Add(entry string) {
	l.addOnce(entry, entry)
}

// addOnce appends an entry unless one with the same key came before.
func (l *List) addOnce(key, entry string) {
	hash := maphash.String(seed, key)
	if l.seen[hash] {
		return
	}
	if l.seen == nil {
		l.seen = map[uint64]bool{}
	}
	if len(l.seen) < maxDistinct {
		l.seen[hash] = true
	}
	if l.Total++; len(l.Entries) < maxKept {
		l.Entries = append(l.Entries, Clip(entry, maxEntry))
	}
}

func (l *List) merge(other List) {
	for _, entry := range other.Entries {
		l.Add(entry)
	}
	l.Total += other.Total - len(other.Entries)
}

// list returns where entries of a severity such as "fatal error" or "Warning" belong.
func (r *Report) list(severity string) *List {
	if strings.HasSuffix(severity, "arning") {
		return &r.Warnings
	}
	return &r.Errors
}
