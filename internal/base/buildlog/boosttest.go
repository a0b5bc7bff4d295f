package buildlog

import (
	"regexp"
	"strings"
)

var (
	boostStart = regexp.MustCompile(`^Running \d+ test cases?\.\.\.$`)
	// boostMessage has groups for the file, the line in either style, the kind and the rest.
	boostMessage = regexp.MustCompile(`^(\S.*?)(?:\((\d+)\)|:(\d+)): (fatal error|error|warning|info|last checkpoint): (.*)`)
	boostCase    = regexp.MustCompile(`^in "(.+?)": (.*)`)
)

// boostTest reads the default log of Boost.Test, which names only the cases that fail.
type boostTest struct {
	*program
	// planned counts the cases of the current run, and run holds its results.
	planned int
	run     Tests
	// unreported counts the runs whose verdict has not come. It goes to standard error, which may be read later.
	unreported int
	// aborted is set by a signal after which no further case runs.
	aborted bool

	failing   string
	details   head
	inFailure bool
}

func (b *boostTest) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "Running ") && boostStart.MatchString(line):
		b.endRun()
		b.planned = countBefore(line, "test case")
		b.unreported++
	case b.planned == 0:
		return false
	case line == "*** No errors detected" || strings.HasPrefix(line, "*** ") && strings.Contains(line, " detected "):
		if b.unreported--; b.unreported == 0 {
			if b.flush(); strings.HasPrefix(line, "*** No ") { // The failures were expected ones.
				b.run = Tests{}
			}
			b.endRun()
		}
	default:
		return b.readMessage(line)
	}
	return true
}

func (b *boostTest) readMessage(line string) bool {
	m := boostMessage.FindStringSubmatch(line)
	if m == nil {
		if b.inFailure = b.inFailure && (indented(line) || hasPrefix(line, "Mismatch at ", "Collections size mismatch", "  - ", "Failure occurred in a following context")); b.inFailure {
			b.details.add(line)
		}
		return b.inFailure
	}
	where := place{m[1], m[2] + m[3]}
	if m[1] == "unknown location" {
		where = place{}
	}
	if m[4] == "last checkpoint" {
		b.details.add("last checkpoint: " + b.at(where, m[5]))
		return true
	}
	said := boostCase.FindStringSubmatch(m[5])
	if b.inFailure = said != nil && strings.HasSuffix(m[4], "error"); b.inFailure {
		if said[1] != b.failing {
			b.flush()
		}
		b.failing, b.aborted = said[1], b.aborted || hasPrefix(said[2], "memory access violation", "signal: illegal")
		b.details.add(b.at(where, said[2]))
	}
	return said != nil
}

func (b *boostTest) flush() {
	if b.failing != "" {
		b.run.fail(b.failing, b.details.String())
	}
	b.failing, b.details = "", head{}
}

func (b *boostTest) endRun() {
	if b.flush(); !b.aborted {
		b.run.Passed = max(0, b.planned-b.run.Failed)
	}
	b.tests.merge(b.run)
	b.planned, b.run, b.aborted, b.inFailure = 0, Tests{}, false, false
}

// finish closes a run that has no verdict. Nothing tells how many of its cases ran.
func (b *boostTest) finish() {
	b.aborted = b.aborted || b.unreported > 0
	b.endRun()
}
