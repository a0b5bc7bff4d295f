package buildlog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// panicStatus is how a Rust program ends that panics, or whose tests fail.
const panicStatus = "exit status: 101"

var overflowLine = regexp.MustCompile(`^thread '(.*)' .*has overflowed its stack`)

// testBinary is what cargo's standard error says about one test program.
type testBinary struct {
	name              string
	announced, failed bool
	// ending is its signal or exit status, which cargo gives if that is unusual.
	ending string
	// overflowed is the test that ran out of stack.
	overflowed string
	// mainPanic is how a test without a harness fails.
	mainPanic *panicText
	// panics holds the first of each thread that was not captured.
	panics map[string]*panicText
	said   tail
}

// readTestRun reports whether the line is about a test binary or came from one.
func (c *cargo) readTestRun(line string) bool {
	switch {
	case strings.HasPrefix(line, "    Finished "):
		c.built = true
	case c.built && hasPrefix(line, "     Running ", "   Doc-tests "):
		name, _, _ := strings.Cut(strings.TrimPrefix(line, "     Running "), " (")
		c.startBinary(strings.TrimPrefix(strings.TrimSpace(name), "unittests "))
		c.binary().announced = true
	case hasPrefix(line, "error: test failed", "error: doctest failed", "error: bench failed"):
		if c.built = true; len(c.binaries) == 0 || c.binary().failed { // --quiet announces none.
			c.startBinary("")
		}
		c.panicking = nil
		_, selector, _ := strings.Cut(line, "to rerun pass ")
		c.binary().name, c.binary().failed = cmp.Or(c.binary().name, strings.Trim(selector, "`'")), true
	case len(c.binaries) > 0 && c.binary().failed && strings.HasPrefix(line, "  process didn't exit successfully: "):
		c.binary().ending = Clip(strings.TrimSuffix(line[strings.LastIndex(line, " (")+2:], ")"), maxName)
	default:
		return c.readTestOutput(line)
	}
	return true
}

func (c *cargo) readTestOutput(line string) bool {
	if strings.HasPrefix(line, "thread '") {
		if len(c.binaries) == 0 || c.binary().failed {
			c.startBinary("")
		}
		if m := overflowLine.FindStringSubmatch(line); m != nil {
			c.binary().overflowed = m[1]
		} else if m := panicLine.FindStringSubmatch(line); m != nil {
			if c.panicking = (&panicText{locator: c.locator}); c.panics < 10*maxKept && c.binary().panics[m[1]] == nil {
				c.binary().panics[m[1]] = c.panicking
				c.panics++
			}
			if m[1] == "main" {
				c.binary().mainPanic = c.panicking
			}
		}
	}
	// Nothing marks the end of a panic's message, so the lines after its first may be another test's.
	if c.uncaptured && c.panicking != nil && !c.panicking.message.empty() && !hasPrefix(line, "  left: ", " right: ") && !isBacktrace(line) {
		c.panicking = nil
	}
	if c.panicking != nil {
		c.panicking.read(line)
	}
	if len(c.binaries) > 0 && !c.binary().failed && !isBacktrace(line) {
		c.binary().said.add(line)
	}
	return false
}

func (c *cargo) startBinary(name string) {
	c.panicking = nil
	if len(c.binaries) < 10*maxKept {
		c.binaries = append(c.binaries, &testBinary{name: Clip(name, maxName), panics: map[string]*panicText{}})
	}
}

func (c *cargo) binary() *testBinary { return c.binaries[len(c.binaries)-1] }

// reconcile joins the two streams: one has the runs that stopped short, the other their signals.
func (c *cargo) reconcile(harness *libtest, ending string) Tests {
	tests := harness.tests
	for i, f := range tests.Failures {
		if f.Message == "" {
			tests.Failures[i].Message = Clip(c.claimPanic(f.Test), maxEntry)
		}
	}
	stoppedIn := c.pair(harness.stopped)
	for i, run := range harness.stopped {
		b, how := stoppedIn[i], "exit status: 0"
		if b.failed {
			how = cmp.Or(b.ending, panicStatus)
		} else if run.index == harness.runs-1 && hasPrefix(ending, "timed out", "was stopped") {
			how = "cargo " + ending
		}
		message := fmt.Sprintf("the test binary ended (%s) with %d of its tests unfinished", how, run.unfinished)
		name := cmp.Or(b.overflowed, run.current)
		if name == "" {
			message += "; the arguments `-- --test-threads=1` name the one at fault"
		}
		if name == "" || !c.uncaptured {
			message = lines(message, b.said.last(maxEntry/2))
		} else if b.overflowed != "" {
			message += "\nit has overflowed its stack"
		}
		tests.fail(cmp.Or(name, b.name, "(test binary)"), message)
	}
	// The others have no harness, or failed after it had finished. Older versions of cargo also give the status of plain failures.
	others := slices.DeleteFunc(slices.Clone(c.binaries), func(b *testBinary) bool { return !b.failed || slices.Contains(stoppedIn, b) })
	for _, b := range others {
		// The panic may also be that of a program which a failed test ran.
		if b.mainPanic != nil && len(others) > harness.failedRuns {
			tests.fail(b.name, b.mainPanic.String())
		} else if b.ending != "" && (b.ending != panicStatus || harness.runs < len(c.binaries) || tests.Failed == 0) {
			tests.fail(b.name, lines("the test binary failed ("+b.ending+")", b.said.last(maxEntry/2)))
		}
	}
	return tests
}

// claimPanic returns why a test failed whose output was not captured. Binaries may have tests of one name.
func (c *cargo) claimPanic(test string) string {
	for i, b := range c.binaries {
		// The last one may have been stopped before cargo could call it failed.
		if text := b.panics[test]; text != nil && (b.failed || i == len(c.binaries)-1) {
			delete(b.panics, test)
			return text.String()
		}
	}
	if c.uncaptured {
		return "failed without a panic: its error is in output, or leave out --nocapture to have it here"
	}
	return "failed without a message, or its binary ended before printing it: run this test alone"
}

// pair returns the binary of each run that stopped short. Runs and binaries come in the same
// order, but a binary without a harness prints no run, and --quiet names only those that fail.
func (c *cargo) pair(stopped []stoppedRun) []*testBinary {
	binaries := slices.DeleteFunc(slices.Clone(c.binaries), func(b *testBinary) bool {
		return b.failed && b.mainPanic != nil && cmp.Or(b.ending, panicStatus) == panicStatus
	})
	paired := make([]*testBinary, len(stopped))
	next, shift := 0, 0
	for i, run := range stopped {
		var crashed []int
		for at := next; at < len(binaries); at++ {
			if b := binaries[at]; strings.HasPrefix(b.ending, "signal") || b.ending != "" && !b.announced {
				crashed = append(crashed, at)
			}
		}
		at := run.index + shift
		fits := at >= next && at < len(binaries) && binaries[at].announced
		if len(crashed) > 0 && (!fits || binaries[at].ending == "" && len(crashed) >= len(stopped)-i) {
			at, fits = crashed[0], true
		}
		if paired[i] = (&testBinary{}); fits {
			paired[i], next, shift = binaries[at], at+1, at-run.index
		}
	}
	return paired
}
