package buildlog

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	googleStatus  = regexp.MustCompile(`\[( RUN      |       OK |  FAILED  |  SKIPPED |  PASSED  |==========|----------)\] ?(.*)`)
	googleFailure = regexp.MustCompile(`^(?:` + placePattern + `|unknown file): Failure$`)
)

// googleTest reads GoogleTest's console.
type googleTest struct {
	*program
	running string
	details head
	// failing is set once an assertion has failed, and heading until its first line of text.
	failing bool
	heading string
	// seen counts the program's cases that passed or that a sanitizer failed. Brief output lists none.
	seen int
}

func (g *googleTest) read(line string) bool {
	if strings.Contains(line, "]") && contains(line, "[ ", "[=", "[-") {
		if m := googleStatus.FindStringSubmatch(line); m != nil {
			g.status(strings.TrimSpace(m[1]), m[2])
			return true
		}
	}
	if strings.HasSuffix(line, ": Failure") {
		if m := googleFailure.FindStringSubmatch(line); m != nil {
			g.failing, g.heading = true, g.at(place{m[1], m[2]}, "")
			return true
		}
	}
	if strings.HasPrefix(line, "  YOU HAVE ") {
		g.tests.Ignored += countBefore(line, "DISABLED")
		return true
	}
	if g.failing {
		g.details.add(g.heading + line)
		g.heading = ""
	}
	return g.failing
}

func (g *googleTest) status(word, text string) {
	name, _, _ := strings.Cut(text, " ")
	name = strings.TrimSuffix(name, ",")
	// The summary repeats the names, without their times.
	isResult := name != "" && name == g.running || strings.HasSuffix(text, " ms)")
	switch {
	case word == "RUN":
		g.abandon("")
		g.forget()
		g.running = name
	case word == "==========":
		g.abandon("")
		if strings.HasPrefix(text, "Running") {
			g.seen = 0
		}
	case word == "PASSED":
		g.tests.Passed += max(0, countBefore(text, "test")-g.seen)
		g.seen = 0
	case word == "----------" || !isResult:
	case word == "SKIPPED":
		g.tests.Ignored++
		g.reset()
	case word == "FAILED":
		if _, parameter, found := strings.Cut(text, ", where "); found {
			parameter, _, _ = strings.Cut(parameter, " (")
			g.details.add("where " + parameter)
		}
		g.tests.fail(name, cmp.Or(lines(g.details.String(), g.claimReports()), g.explain("failed")))
		g.reset()
	default:
		g.seen++
		if reports := g.claimReports(); reports != "" {
			g.tests.fail(name, reports)
		} else {
			g.tests.Passed++
		}
		g.reset()
	}
}

// abandon fails a test that never got a result, or assertions that failed outside of any test.
func (g *googleTest) abandon(ending string) {
	if g.running != "" {
		g.tests.fail(g.running, lines(g.details.String(), g.explain(lines("the program ended during this test", ending))))
	} else if g.failing {
		g.tests.fail("(set-up or tear-down)", g.details.String())
	}
	g.reset()
}

func (g *googleTest) reset() {
	g.running, g.details, g.failing, g.heading = "", head{}, false, ""
}
