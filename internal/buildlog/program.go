package buildlog

import (
	"cmp"
	"regexp"
	"strings"
)

// clueLine finds a source position in the output of assert and of frameworks without a reader.
var clueLine = regexp.MustCompile(`(?:^|: |\s)([^\s:]+\.(?:c|cc|cpp|cxx|h|hh|hpp)):(\d+(?::\d+)?)[:,]? ?(.*)`)

// program reads what test programs print.
type program struct {
	*locator
	// name and verbose are for ctest: its name for the test, and whether it numbers the lines.
	name    string
	verbose bool

	tests     Tests
	google    googleTest
	catch     catch2
	sanitizer sanitizer
	// reports are the sanitizers' findings that no test case has claimed.
	reports   List
	sanitized bool
	clues     head
	output    tail
}

func newProgram(where *locator) *program {
	p := &program{locator: where}
	p.google.program, p.catch.program, p.sanitizer.program = p, p, p
	return p
}

func (p *program) read(line string) {
	if p.sanitizer.read(line) || p.google.read(line) || p.catch.read(line) {
		return
	}
	p.output.add(line)
	if !p.clues.full() && strings.Contains(line, ":") && contains(line, "FAIL", "ailed", "ERROR", "ssert") {
		if m := clueLine.FindStringSubmatch(line); m != nil && p.own(place{m[1], m[2]}) && !strings.HasSuffix(line, "PASS") && !strings.Contains(line, ":IGNORE") {
			p.clues.add(p.at(place{m[1], m[2]}, m[3]))
		}
	}
}

// claimReports returns the sanitizers' findings since the last claim.
func (p *program) claimReports() string {
	p.sanitizer.flush()
	text := lines(p.reports.Entries...)
	p.reports = List{}
	return text
}

// explain describes a failure that no framework did.
func (p *program) explain(ending string) string {
	if known := cmp.Or(p.claimReports(), p.clues.String()); known != "" {
		return lines(Clip(known, maxEntry-maxName), ending)
	}
	return lines(ending, p.output.last(maxEntry/2))
}

// forget drops the output so far, which says nothing about the test that starts now.
func (p *program) forget() {
	p.clues, p.output.text = head{}, p.output.text[:0]
}

// finish returns the results. A sanitizer's finding is a failure even if the program exited with 0.
func (p *program) finish(name, ending string) Tests {
	p.google.abandon(ending)
	p.catch.flush()
	p.tests.Failed += p.catch.described // No summary has counted them.
	if reports := p.claimReports(); reports != "" {
		p.tests.fail(name, reports)
	}
	return p.tests
}
