package buildlog

import (
	"regexp"
	"slices"
	"strings"
)

var nextestStatus = regexp.MustCompile(`^ *(?:TRY \d+ )?([A-Z][A-Z0-9 +/-]*?) \[[ >\d.s]*\] (?:\(.*?\) )?(\S+) +(.+)$`)

// nextest reads what cargo-nextest writes to standard error.
type nextest struct {
	*locator
	active, summarized bool
	tests              Tests
	failures           []*nextestFailure
	current            *nextestFailure
}

type nextestFailure struct {
	binary, test, status string
	output               panicText
}

// read reports whether the line belongs to a run of nextest, as all do after its first.
func (n *nextest) read(line string) bool {
	if !n.active {
		n.active = strings.HasPrefix(line, "    Starting ") && strings.Contains(line, " across ")
		return n.active
	}
	if strings.HasPrefix(line, "     Summary [") {
		n.tests = Tests{
			Passed: countBefore(line, "passed"), Ignored: countBefore(line, "skipped"),
			Failed: countBefore(line, "failed") + countBefore(line, "timed out") + countBefore(line, "exec failed"),
		}
		n.current, n.summarized = nil, true
		return true
	}
	if strings.Contains(line, "] ") {
		if m := nextestStatus.FindStringSubmatch(line); m != nil {
			n.status(m[1], m[2], m[3])
			return true
		}
	}
	// A test's output is indented, and has the lines of the harness that ran it.
	if text, isOutput := strings.CutPrefix(line, "    "); isOutput && n.current != nil && strings.TrimSpace(text) != n.current.test &&
		!hasPrefix(text, "running 1 test", "test "+n.current.test, "test result: ", "failures:", "---- ") {
		n.current.output.read(text)
	}
	return true
}

func (n *nextest) status(status, binary, test string) {
	n.current = nil
	i := slices.IndexFunc(n.failures, func(f *nextestFailure) bool { return f.binary == binary && f.test == test })
	switch {
	case status == "PASS" || status == "LEAK":
		if !n.summarized {
			n.tests.Passed++
		}
		if i >= 0 { // A retry passed.
			n.failures = slices.Delete(n.failures, i, i+1)
		}
	case hasPrefix(status, "SLOW", "SKIP", "START", "RETRY", "DELAY", "FLAKY", "TERMINATING", "TRMNTG", "SETUP", "TIMEOUT-PASS"):
	case i >= 0:
		if n.current = n.failures[i]; !n.summarized { // The summary only repeats it.
			n.current.output = panicText{locator: n.locator}
		}
	case len(n.failures) < maxKept:
		n.current = &nextestFailure{binary, test, status, panicText{locator: n.locator}}
		n.failures = append(n.failures, n.current)
	}
}

func (n *nextest) finish() Tests {
	for _, f := range n.failures {
		message := f.output.String()
		if f.status != "FAIL" || message == "" {
			message = lines(message, "nextest: "+f.status)
		}
		n.tests.describe(FailedTest{Test: f.test, Suite: f.binary, Message: message})
	}
	n.tests.Failed = max(n.tests.Failed, len(n.failures)) // A run that was ended has no summary.
	return n.tests
}
