package buildlog

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
)

// clueLine finds a source position in the output of assert and of frameworks without a reader.
var clueLine = regexp.MustCompile(`(?:^|: |\s)([^\s:]+\.(?:c|cc|cpp|cxx|h|hh|hpp)):(\d+(?::\d+)?)[:,]? ?(.*)`)

// program reads what test programs print.
type program struct {
	*locator
	// name is the runner's for the test, and verbose says whether ctest numbers its lines.
	name    string
	verbose bool

	tests     Tests
	google    googleTest
	catch     catch2
	doctest   doctest
	boost     boostTest
	sanitizer sanitizer
	// reports are the sanitizers' findings that no test case has claimed.
	reports   List
	sanitized bool
	clues     head
	output    tail
}

func newProgram(where *locator) *program {
	p := &program{locator: where}
	p.google.program, p.catch.program, p.doctest.program, p.boost.program, p.sanitizer.program = p, p, p, p, p
	return p
}

func (p *program) read(line string) {
	if p.sanitizer.read(line) || p.google.read(line) || p.catch.read(line) || p.doctest.read(line) || p.boost.read(line) {
		return
	}
	p.output.add(line)
	if !p.clues.full() && strings.Contains(line, ":") && contains(line, "FAIL", "ailed", "ERROR", "ssert") {
		if m := clueLine.FindStringSubmatchIndex(line); m != nil && !strings.HasSuffix(line, "PASS") && !strings.Contains(line, ":IGNORE") {
			if where := (place{p.widen(line[:m[3]], m[2]), line[m[4]:m[5]]}); p.own(where) {
				p.clues.add(p.at(where, line[m[6]:]))
			}
		}
	}
}

// widen returns the file name that ends a text. It begins at start, unless a longer one, with spaces, is that of a file.
func (p *program) widen(text string, start int) string {
	const maxSpaces = 8
	name, at := text[start:], start
	for range maxSpaces {
		if at == 0 || text[at-1] != ' ' || strings.HasSuffix(text[:at], ": ") {
			break
		}
		at = strings.LastIndexByte(text[:at-1], ' ') + 1
		if files := p.candidates(text[at:]); len(files) > 0 && (!filepath.IsAbs(text[at:]) || isFile(files[0])) {
			name = text[at:]
		}
	}
	return name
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
	p.doctest.flush()
	p.boost.finish()
	p.tests.Failed += p.catch.described + p.doctest.described // No summary has counted them.
	if reports := p.claimReports(); reports != "" {
		p.tests.fail(name, reports)
	}
	return p.tests
}

// asOneTest is finish for a test of ctest or Meson. It counts the cases inside, or else the test itself.
func (p *program) asOneTest(ending string) Tests {
	results := p.finish(p.name, ending)
	switch {
	case ending != "" && len(results.Failures) == 0:
		results.Failed = 0
		results.fail(p.name, p.explain(ending))
	case ending == "" && !p.sanitized && (results.Failed > 0 || results.Passed+results.Ignored == 0):
		results = Tests{Passed: 1} // The runner knows which tests are meant to fail.
	}
	for i, f := range results.Failures {
		if f.Test != p.name {
			results.Failures[i].Suite = p.name
		}
	}
	return results
}
