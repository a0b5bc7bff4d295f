package buildlog

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	panicLine = regexp.MustCompile(`^thread '(.*?)' (?:\(\d+\) )?panicked at (.*)`)
	// Before Rust 1.73 the place came after the quoted message.
	oldPanicEnd    = regexp.MustCompile(`^(.*)', ` + placePattern + `$`)
	backtraceFrame = regexp.MustCompile(`^ +\d+: \S|^ {10,}at \S`)
)

func isBacktrace(line string) bool {
	return hasPrefix(line, "stack backtrace:", "note: run with `RUST_BACKTRACE", "note: Some details are omitted") ||
		strings.HasPrefix(line, "  ") && backtraceFrame.MatchString(line)
}

// panicText reduces what a Rust test or build script printed to why it failed.
type panicText struct {
	*locator
	// where is the user's place in the first panic, which is the cause of any later ones.
	where   place
	message head
	// before is what was printed until the first panic or verdict.
	before tail

	started, quoted, inBacktrace bool
}

func (p *panicText) read(line string) {
	if strings.HasPrefix(line, "thread '") {
		if m := panicLine.FindStringSubmatch(line); m != nil {
			p.inBacktrace = false
			if line, p.quoted = strings.CutPrefix(m[2], "'"); !p.quoted {
				p.panicAt(parsePlace(strings.TrimSuffix(line, ":")))
				return
			}
			p.started = true
		}
	}
	if p.quoted {
		if m := oldPanicEnd.FindStringSubmatch(line); m != nil {
			p.quoted = false
			p.message.add(m[1])
			p.panicAt(place{m[2], m[3]})
			return
		}
	}
	if p.inBacktrace = p.inBacktrace || line == "stack backtrace:"; (p.inBacktrace || !indented(line)) && isBacktrace(line) {
		// A panic inside a library is the fault of the user's frame that called it.
		if frame, found := strings.CutPrefix(strings.TrimSpace(line), "at "); found && !p.own(p.where) {
			if caller := parsePlace(frame); len(p.candidates(caller.file)) > 0 && p.own(caller) {
				p.where = caller
			}
		}
		return
	}
	if rest, found := strings.CutPrefix(line, "note: test did not panic as expected at "); found {
		p.where, line = parsePlace(rest), "note: test did not panic as expected"
	}
	if p.started = p.started || hasPrefix(line, "note: test did not panic", "note: panic did not", "Error: "); p.started {
		p.message.add(line)
	} else {
		p.before.add(line)
	}
}

func (p *panicText) panicAt(where place) {
	if p.started = true; !p.where.known() {
		p.where = where
	} else if where.known() {
		p.message.add("also panicked at " + p.show(where))
	}
}

// text is the message without its place.
func (p *panicText) text() string {
	if !p.started {
		return p.before.last(maxEntry - maxName)
	}
	if printed := p.before.last(maxName); printed != "" {
		return lines(p.message.String(), "printed before: "+printed)
	}
	return cmp.Or(p.message.String(), "panicked")
}

func (p *panicText) String() string { return p.at(p.where, p.text()) }
