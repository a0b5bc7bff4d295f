package buildlog

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// verbWidth is the column at which cargo ends the verbs of its status lines.
const verbWidth = 12

var (
	progressVerbs = strings.Fields("Blocking Checking Compiling Dirty Documenting Downloaded Downloading Fresh Locking Running")

	cargoHeader = regexp.MustCompile(`^(?:` + placePattern + `: )?(error|warning)(\[\w+\])?: (.*)`)
	// cargoSummary matches the lines that only count or repeat what was said above.
	cargoSummary = regexp.MustCompile("^(?:could not (?:compile|document) `.*due to|could not document `|aborting due to|build failed|`.*` .*generated \\d+ warning|\\d+ (?:targets? failed|warnings? emitted)|command `.*` exited with code 101)")
	cargoStatus  = regexp.MustCompile(`^ {0,10}[A-Z][a-z-]+ `)
	rustcArrow   = regexp.MustCompile(`^ *--> ` + placePattern + `$`)
)

// ReadCargo reads the output of a cargo command, with or without --message-format=json.
// The error is that of a stream that could not be read.
func ReadCargo(log Log, paths Paths) (Report, error) {
	var report Report
	var stdout, stderr tail
	where := &locator{Paths: paths}
	harness := libtest{locator: where}
	building := true
	err := eachLine(log.Stdout, maxJSONLine, func(line string) {
		if building && strings.HasPrefix(line, `{"reason":"`) {
			readCargoJSON(line, where, &report)
			building = !strings.HasPrefix(line, `{"reason":"build-finished"`)
			return
		}
		whole := line
		line = line[:min(len(line), maxLine)]
		if stdout.add(line); !harness.owns(line) {
			report.Printed.add(whole)
		}
		harness.read(line)
	})
	if err != nil {
		return report, err
	}
	harness.endRun()

	c := cargo{locator: where, report: &report, nextest: nextest{locator: where}, failed: log.Ending != "", uncaptured: log.Uncaptured}
	if err := eachLine(log.Stderr, maxLine, func(line string) { stderr.add(line); c.read(line) }); err != nil {
		return report, err
	}
	c.flush()
	if c.nextest.active { // Without capture, it lets the harness's own lines through.
		report.merge(c.nextest.finish())
	} else {
		report.merge(c.reconcile(&harness, log.Ending))
	}
	report.settle(log, &stdout, &stderr)
	return report, nil
}

// cargo reads cargo's standard error: its own messages, rustc's as text, and how test binaries ended.
type cargo struct {
	*locator
	report             *Report
	nextest            nextest
	failed, uncaptured bool

	// severity is that of the open message, and title the rest of its first line.
	severity, title string
	where           place
	body            head
	script          *panicText

	// built is set once compiling is over. What looks like a diagnostic after that is a program's output.
	built    bool
	binaries []*testBinary
	// panicking is the panic being read, and panics counts those so far.
	panicking *panicText
	panics    int
}

func (c *cargo) read(line string) {
	if c.nextest.read(line) || c.continueMessage(line) || c.readTestRun(line) {
		return
	}
	var m []string
	if contains(line, "error", "warning") {
		m = cargoHeader.FindStringSubmatch(line)
	}
	if m != nil && cargoSummary.MatchString(m[5]) {
		return
	}
	if m == nil || c.built || m[3] == "error" && !c.failed {
		if !isProgress(line) && !isBacktrace(line) && (len(c.binaries) == 0 || !c.binary().failed) {
			c.report.Remarked.add(markCut(line))
		}
		return
	}
	c.severity, c.title, c.where, c.body, c.script = m[3], m[4]+": "+m[5], place{m[1], m[2]}, head{}, nil
	if strings.HasPrefix(m[5], "failed to run custom build command") {
		c.script = &panicText{locator: c.locator}
	}
}

// isProgress tells the status lines that say what cargo is busy with from those that say what it changed.
func isProgress(line string) bool {
	if !isStatus(line) {
		return false
	}
	verb := strings.TrimSpace(line[:verbWidth])
	return slices.Contains(progressVerbs, verb) || verb == "Updating" && (strings.HasSuffix(line, " index") || strings.Contains(line, " git "))
}

func isStatus(line string) bool {
	return len(line) > verbWidth && line[verbWidth] == ' ' && len(cargoStatus.FindString(line)) == verbWidth+1
}

// continueMessage reports whether the line belongs to the open message, and else closes that.
func (c *cargo) continueMessage(line string) bool {
	if c.severity == "" {
		return false
	}
	if isStatus(line) || hasPrefix(line, "error", "warning", "For more information", "Some errors have") ||
		contains(line, ": error", ": warning") && !indented(line) && !gutter.MatchString(line) {
		c.flush()
		return false
	}
	if m := rustcArrow.FindStringSubmatch(line); m != nil && !c.where.known() {
		c.where = place{m[1], m[2]}
		if path := filepath.Join(c.Dir, m[1]); filepath.Base(m[1]) == "Cargo.toml" && !filepath.IsAbs(m[1]) {
			c.where.file = path // Unlike rustc, cargo names files from the current folder.
		}
	} else if text := strings.TrimSpace(line); c.script != nil && !hasPrefix(text, "cargo:", "--- std", "Caused by:") {
		c.script.read(strings.TrimPrefix(line, "  "))
	} else if text != "|" {
		c.body.add(line[:min(len(line), 2*maxName)])
	}
	return true
}

func (c *cargo) flush() {
	if c.severity == "" {
		return
	}
	body := c.body.String()
	if c.script != nil {
		c.where, body = c.script.where, c.script.text()
	}
	title := c.at(c.where, c.severity+c.title)
	key := title
	if !c.where.known() {
		key += body
	}
	c.report.list(c.severity).addOnce(key, lines(title, body))
	c.severity = ""
}
