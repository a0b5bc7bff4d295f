package buildlog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	runStart    = regexp.MustCompile(`^running \d+ tests?$`)
	bareStatus  = regexp.MustCompile(`^(?:test .* \.\.\. )?(?:ok|FAILED|ignored(?:, .*)?)$`)
	doctestName = regexp.MustCompile(`^(.+?) - .*\(line (\d+)\)$`)
)

// libtest reads the text of Rust's test harness, which is the only format that stable Rust offers.
type libtest struct {
	*locator
	tests Tests
	// failedRuns are those of the runs whose result line counts a failure.
	runs, failedRuns int
	stopped          []stoppedRun
	run              *testRun
}

// stoppedRun is a run that printed no result.
type stoppedRun struct {
	index, unfinished int
	// current is the test that was running, which only a single-threaded run tells.
	current string
}

type testRun struct {
	planned int
	// seen counts the status lines, which matter if the result never comes.
	seen    Tests
	current string
	failed  []string
	outputs map[string]*failureBlock
	// section is the last heading: "", "failures:" or "successes:".
	section string
	block   *failureBlock
	// listing is set from a heading until the first block, since only the list of names has none.
	listing bool
}

type failureBlock struct {
	panicText
	// compileError is where a documentation test does not compile.
	compileError place
}

func (t *libtest) read(line string) {
	r := t.run
	switch {
	case (r == nil || r.section == "") && strings.HasPrefix(line, "running ") && runStart.MatchString(line):
		t.endRun()
		t.runs++
		t.run = &testRun{planned: countBefore(line, "test"), outputs: map[string]*failureBlock{}}
	case r == nil:
	case (r.section == "" || r.listing) && strings.HasPrefix(line, "test result: "):
		t.failedRuns += min(1, countBefore(line, "failed;"))
		t.closeRun(Tests{Passed: countBefore(line, "passed") + countBefore(line, "measured"), Failed: countBefore(line, "failed;"), Ignored: countBefore(line, "ignored")})
	case line == "failures:" || line == "successes:":
		r.section, r.block, r.listing = line, nil, true
	case r.section == "":
		r.readStatus(line)
	case strings.HasPrefix(line, "---- ") && strings.HasSuffix(line, " stdout ----"):
		r.block, r.listing = nil, false
		if name := strings.TrimSuffix(line[len("---- "):], " stdout ----"); r.section == "failures:" && len(r.outputs) < maxKept {
			r.block = &failureBlock{panicText: panicText{locator: t.locator}}
			r.outputs[name] = r.block
		}
	case r.block != nil:
		r.block.read(line)
	case r.listing && r.section == "failures:" && strings.HasPrefix(line, "    "):
		r.addFailed(strings.TrimSpace(line))
	}
}

// owns reports whether the next line is the harness's bookkeeping, as opposed to what a test printed or measured.
func (t *libtest) owns(line string) bool {
	r := t.run
	if r == nil {
		return runStart.MatchString(line) || t.runs > 0 && (line == "" || strings.HasPrefix(line, "all doctests ran in "))
	}
	return line == "" || line == "failures:" || line == "successes:" || r.listing && indented(line) ||
		strings.HasPrefix(line, "test result: ") || r.section == "" && bareStatus.MatchString(line)
}

func (r *testRun) readStatus(line string) {
	status := line
	if rest, isTest := strings.CutPrefix(line, "test "); isTest {
		name, after, found := strings.Cut(rest, " ... ")
		if slow, isSlow := strings.CutSuffix(rest, " has been running for over 60 seconds"); isSlow {
			r.current = slow
		}
		if !found {
			return
		}
		for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
			name = strings.TrimSuffix(name, mode)
		}
		r.current, status = name, after
	} else if name, found := strings.CutSuffix(line, " --- FAILED"); found {
		r.current, status = name, "FAILED"
	}
	switch {
	case r.current == "":
		return
	case status == "ok":
		r.seen.Passed++
	case status == "FAILED":
		r.seen.Failed++
		r.addFailed(r.current)
	case strings.HasPrefix(status, "ignored"):
		r.seen.Ignored++
	default:
		return
	}
	r.current = ""
}

func (r *testRun) addFailed(name string) {
	if len(r.failed) < maxKept && !slices.Contains(r.failed, name) {
		r.failed = append(r.failed, name)
	}
}

// endRun closes a run that is still open, and so has stopped short.
func (t *libtest) endRun() {
	r := t.run
	if r == nil {
		return
	}
	if len(t.stopped) < maxKept {
		t.stopped = append(t.stopped, stoppedRun{t.runs - 1, max(0, r.planned-r.seen.Passed-r.seen.Failed-r.seen.Ignored), r.current})
	}
	t.closeRun(r.seen)
}

func (t *libtest) closeRun(results Tests) {
	slices.Sort(t.run.failed) // Threads finish in any order.
	for _, name := range t.run.failed {
		message := ""
		if block := t.run.outputs[name]; block != nil {
			message = block.describe(name)
		}
		results.describe(FailedTest{Test: name, Message: message})
	}
	t.tests.merge(results)
	t.run = nil
}

func (b *failureBlock) read(line string) {
	if strings.Contains(line, "--> ") && !b.compileError.known() {
		if m := rustcArrow.FindStringSubmatch(line); m != nil {
			b.compileError = place{m[1], m[2]}
			return
		}
	}
	b.started = b.started || strings.HasPrefix(line, "error[")
	if !hasPrefix(line, "Test executable failed (exit ", "error: aborting due to", "For more information about this error") && line != "stderr:" {
		b.panicText.read(line)
	}
}

func (b *failureBlock) describe(name string) string {
	m := doctestName.FindStringSubmatch(name)
	if m == nil {
		return b.String()
	}
	// A documentation test's panics count lines in the program generated from it, so the name's line is the better one.
	where, text := place{m[1], m[2]}, b.text()
	if b.compileError.file == where.file {
		where = b.compileError
	} else if b.where.file != where.file && b.own(b.where) {
		text = lines(text, "panicked at "+b.show(b.where))
	}
	return b.at(where, text)
}
