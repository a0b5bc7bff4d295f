package buildlog

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// mesonResult has groups for a test's number, name, verdict and ending.
	mesonResult  = regexp.MustCompile(`^ *(\d+)/\d+ (.+?) +(?:(OK|FAIL|SKIP|IGNORED|TIMEOUT|INTERRUPT|ERROR|EXPECTEDFAIL|UNEXPECTEDPASS) +[\d.]+s *(.*)|RUNNING *)$`)
	mesonMessage = regexp.MustCompile(`^(?:(\S*(?:meson\.build|meson\.options|meson_options\.txt)):(\d+(?::\d+)?): )?(ERROR|WARNING|DEPRECATION): (.*)`)
)

// meson reads Meson's own messages, and the results of `meson test`. The console has no output of
// the tests unless asked, and then cuts it, so that comes from the log that the console names.
type meson struct {
	*locator
	report *Report
	errors int
	// configuring is set by the banner, without which "ERROR:" may be anybody's.
	configuring bool

	tests   Tests
	results []mesonTest
	// testing holds from the first result to the name of the log, and summarizing while results are repeated.
	testing, summarizing bool
}

type mesonTest struct{ name, verdict, ending string }

// read reports whether the line was Meson's, or a test's under it.
func (m *meson) read(line string) bool {
	if log, found := strings.CutPrefix(line, "Full log written to "); found && m.testing {
		m.readLog(strings.TrimSuffix(log, ".txt") + ".json")
		m.finish()
		return true
	}
	if text := strings.TrimLeft(line, " "); text != "" && text[0] >= '0' && text[0] <= '9' && strings.Contains(text, "/") {
		if result := mesonResult.FindStringSubmatch(line); result != nil {
			if m.testing = true; result[3] != "" && !m.summarizing && len(m.results) < maxDistinct {
				m.results = append(m.results, mesonTest{Clip(result[2], maxName), result[3], Clip(result[4], maxName)})
			}
		}
	}
	if m.testing {
		m.summarizing = m.summarizing || line == "Summary of Failures:"
		return true
	}
	m.configuring = m.configuring || line == "The Meson build system"
	return contains(line, "ERROR: ", "WARNING: ", "DEPRECATION: ") && m.readMessage(line)
}

func (m *meson) readMessage(line string) bool {
	said := mesonMessage.FindStringSubmatch(line)
	if said == nil || said[1] == "" && !m.configuring {
		return false
	}
	severity := "warning"
	if said[3] == "ERROR" {
		severity = "error"
		m.errors++
	}
	m.report.list(severity).Add(m.at(place{said[1], said[2]}, severity+": Meson: "+said[4]))
	return true
}

// readLog settles the results that the log has a record of.
func (m *meson) readLog(path string) {
	if !isFile(path) {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	_ = eachLine(file, maxJSONLine, func(line string) { // A result without a record is reported without its output.
		var record struct{ Name, Stdout, Stderr string }
		if json.Unmarshal([]byte(line), &record) != nil {
			return
		}
		name := Clip(record.Name, maxName)
		switch i := slices.IndexFunc(m.results, func(t mesonTest) bool { return t.name == name }); {
		case i == 0: // The usual case, as both are in the order in which the tests ended.
			m.add(m.results[0], record.Stdout+"\n"+record.Stderr)
			m.results = m.results[1:]
		case i > 0:
			m.add(m.results[i], record.Stdout+"\n"+record.Stderr)
			m.results = slices.Delete(m.results, i, i+1)
		}
	})
}

func (m *meson) add(result mesonTest, output string) {
	ending := strings.TrimSpace("meson: " + result.verdict + " " + result.ending)
	switch result.verdict {
	case "SKIP", "IGNORED":
		m.tests.Ignored++
		return
	case "EXPECTEDFAIL":
		m.tests.Passed++
		return
	case "OK":
		ending = ""
	}
	test := newProgram(m.locator)
	test.name = result.name
	_ = eachLine(strings.NewReader(output), maxLine, test.read) // A string cannot fail to be read.
	m.tests.merge(test.asOneTest(ending))
}

func (m *meson) finish() Tests {
	for _, result := range m.results {
		m.add(result, "")
	}
	m.results, m.testing, m.summarizing = nil, false, false
	return m.tests
}
