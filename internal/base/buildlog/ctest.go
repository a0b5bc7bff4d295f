package buildlog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	ctestStart  = regexp.MustCompile(`^ +Start +(\d+): (.+)`)
	ctestResult = regexp.MustCompile(`^ *(?:\d+/\d+)? +Test +#(\d+): (.+?) \.+ *([^. ].*?)(?: +[\d.]+ sec)?$`)
)

// ctest reads ctest's console, which unlike its XML tells crashes from timeouts and keeps all output.
// With --verbose a test's lines carry its number; with --output-on-failure they follow its result.
type ctest struct {
	*locator
	tests   Tests
	active  bool
	running map[string]*program
	// ended is the last test with a result, and verdict what ctest said of it.
	ended   *program
	verdict string
}

// read reports whether the line belongs to a run of ctest.
func (c *ctest) read(line string) bool {
	if !c.active {
		c.active = strings.HasPrefix(line, "Test project ")
		return c.active
	}
	if number, text, found := strings.Cut(line, ":"); found && c.running[number] != nil {
		test := c.running[number]
		test.verbose = true
		if !hasPrefix(text, " Test command: ", " Working Directory: ", " Test timeout computed") {
			test.read(strings.TrimPrefix(text, " "))
		}
		return true
	}
	if strings.Contains(line, " Start ") {
		if m := ctestStart.FindStringSubmatch(line); m != nil {
			c.closeEnded()
			if len(c.running) < 10*maxKept {
				c.running[m[1]] = c.newTest(m[2])
			}
			return true
		}
	}
	if strings.Contains(line, " Test ") {
		if m := ctestResult.FindStringSubmatch(line); m != nil {
			c.closeEnded()
			c.ended = cmp.Or(c.running[m[1]], c.newTest(m[2]))
			c.verdict = strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSuffix(m[3], "***Exception:"), "***", " ")), " ")
			delete(c.running, m[1])
			return true
		}
	}
	if strings.Contains(line, "% tests passed") {
		c.endStream()
	} else if c.ended != nil && !c.ended.verbose {
		c.ended.read(line)
	}
	return true
}

func (c *ctest) newTest(name string) *program {
	test := newProgram(c.locator)
	test.name = name
	return test
}

func (c *ctest) closeEnded() {
	test := c.ended
	if c.ended = nil; test == nil {
		return
	}
	ending := "ctest: " + c.verdict
	switch c.verdict {
	case "Skipped", "Not Run (Disabled)":
		c.tests.Ignored++
		return
	case "Passed":
		ending = ""
	case "Not Run":
		ending += " (its program is missing, or a test that it depends on failed)"
	}
	c.tests.merge(test.asOneTest(ending))
}

func (c *ctest) endStream() {
	c.closeEnded()
	c.active = false
}

// finish fails the tests that were running when ctest itself was ended.
func (c *ctest) finish(ending string) Tests {
	if ending != "" {
		for _, number := range slices.Sorted(maps.Keys(c.running)) {
			c.tests.merge(c.running[number].asOneTest("still running when ctest " + ending))
		}
	}
	return c.tests
}
