package buildlog

import (
	"regexp"
	"strings"
)

var (
	// doctestRule stands above each test case that has something to say, and above the summary.
	doctestRule    = strings.Repeat("=", 79)
	doctestMessage = regexp.MustCompile(`^(\S.*?)(?::(\d+)|\((\d+)\)): (FATAL ERROR|ERROR|WARNING|MESSAGE|SUCCESS): (.*)`)
)

// doctest reads the console reporter of doctest, the C++ framework.
type doctest struct {
	*program
	// inHeading holds from a rule to the next blank line. name and subcases are that heading's.
	inHeading, inFailure bool
	name                 string
	subcases             []string
	details              head
	// described counts this program's entries in Failures.
	described int
}

func (d *doctest) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "[doctest] test cases:"):
		d.flush()
		d.tests.Passed += countBefore(line, "passed")
		d.tests.Failed += countBefore(line, "failed")
		d.tests.Ignored += countBefore(line, "skipped")
		d.name, d.inHeading, d.described = "", false, 0
	case strings.HasPrefix(line, "[doctest] "):
	case line == doctestRule:
		d.inHeading, d.inFailure, d.subcases = true, false, nil
		return d.name != ""
	case d.inHeading:
		return d.readHeading(line)
	case d.name == "":
		return false
	case strings.HasSuffix(line, "marking it as not failed"):
		d.details = head{}
	case strings.HasSuffix(line, "Marking it as failed!") || strings.HasPrefix(line, "Test case exceeded time limit"):
		d.details.add(line)
	default:
		return d.readMessage(line)
	}
	return true
}

func (d *doctest) readHeading(line string) bool {
	name, isName := strings.CutPrefix(line, "TEST CASE:  ")
	switch {
	case isName || strings.HasPrefix(line, "  Scenario: "):
		if name = Clip(name, maxName); name != d.name {
			d.flush()
		}
		d.name = name
	case line == "":
		d.inHeading = false
	case indented(line) && len(d.subcases) < maxNotes:
		d.subcases = append(d.subcases, Clip(line, maxName))
	}
	return d.name != ""
}

func (d *doctest) readMessage(line string) bool {
	if m := doctestMessage.FindStringSubmatch(line); m != nil {
		if d.inFailure = strings.HasSuffix(m[4], "ERROR"); d.inFailure {
			if len(d.subcases) > 0 {
				m[5] = "in subcase " + strings.Join(d.subcases, " / ") + ": " + m[5]
			}
			d.details.add(d.at(place{m[1], m[2] + m[3]}, m[5]))
		}
		return true
	}
	if d.inFailure = d.inFailure && line != ""; d.inFailure {
		d.details.add(line)
	}
	return d.inFailure
}

func (d *doctest) flush() {
	if !d.details.empty() {
		d.tests.describe(FailedTest{Test: d.name, Message: d.details.String()})
		d.described++
	}
	d.details = head{}
}
