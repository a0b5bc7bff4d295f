package buildlog

import (
	"strings"
)

// catchRule stands above and below the names of a test case and its sections.
var catchRule = strings.Repeat("-", 79)

// catch2 reads the console reporter of Catch2, versions 2 and 3.
type catch2 struct {
	*program
	// announced is set by the banner, without which a rule of dashes means nothing.
	announced, inNames, inAssertion bool
	names                           []string
	// failing is the test case that details are about.
	failing string
	details head
	heading string
	// described counts this program's entries in Failures.
	described int
}

func (c *catch2) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "All tests passed ("):
		c.tests.Passed += countBefore(line, "test case")
	case strings.HasPrefix(line, "test cases: "):
		c.summarize(line)
	case !c.announced:
		c.announced = strings.HasSuffix(line, " host application.")
		return c.announced
	case line == catchRule:
		if c.inNames, c.inAssertion = !c.inNames, false; c.inNames {
			c.names = nil
		}
	case c.inNames:
		c.addName(line)
	case strings.HasSuffix(line, ": FAILED:") && len(c.names) > 0:
		if c.failing != c.names[0] {
			c.flush()
		}
		c.failing, c.inAssertion = c.names[0], true
		c.heading = c.at(parsePlace(strings.TrimSuffix(line, ": FAILED:")), "")
		if len(c.names) > 1 {
			c.heading += "in section " + strings.Join(c.names[1:], " / ") + ": "
		}
	case c.inAssertion && line != "":
		if c.heading != "" {
			line = c.heading + strings.TrimSpace(line)
		}
		c.details.add(line)
		c.heading = ""
	default:
		c.inAssertion = false
		return false
	}
	return true
}

// addName takes a section, which is indented, or a part of the test case's name, which wraps.
func (c *catch2) addName(line string) {
	const deepest = 10
	if len(c.names) == 1 && !indented(line) {
		c.names[0] = Clip(c.names[0]+" "+line, maxName)
	} else if len(c.names) < deepest {
		c.names = append(c.names, Clip(line, maxName))
	}
}

func (c *catch2) flush() {
	if c.failing != "" {
		c.tests.describe(FailedTest{Test: c.failing, Message: lines(c.details.String(), c.heading)})
		c.described++
	}
	c.failing, c.details, c.heading, c.inAssertion = "", head{}, "", false
}

func (c *catch2) summarize(line string) {
	c.flush()
	failed := 0
	for part := range strings.SplitSeq(line, "|") {
		if expected := countBefore(part, "failed as expected"); expected > 0 {
			c.tests.Passed += expected
		} else {
			failed += countBefore(part, "failed")
		}
	}
	c.tests.Passed += countBefore(line, "passed")
	c.tests.Ignored += countBefore(line, "skipped")
	if c.tests.Failed += failed; failed == 0 { // Those that were printed were allowed to fail.
		c.tests.Failures = c.tests.Failures[:max(0, len(c.tests.Failures)-c.described)]
	}
	c.announced, c.inNames, c.described = false, false, 0
}
