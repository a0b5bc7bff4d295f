package buildlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// maxNotes is how many of a diagnostic's notes are kept.
const maxNotes = 3

var (
	trailLine   = regexp.MustCompile(`^` + placePattern + `:   (?:recursively )?(?:required |in .constexpr. expansion)`)
	inlinedLine = regexp.MustCompile(`^ +inlined from .* at ` + placePattern + `[,:]$`)
	includeLine = regexp.MustCompile(`^(?:In file included| +) from ` + placePattern + `[,:]$`)
	gutter      = regexp.MustCompile(`^ *(\d*|\+\+\+) \|`)
)

// diagnostic is an error or warning of gcc or clang, with what was said around it.
type diagnostic struct {
	place
	severity, message string
	// trail has the user's innermost and outermost lines among the instantiations that led here.
	trail    trail
	included place
	// mentioned is the first of the user's lines in a note.
	mentioned   place
	quoted, fix string
	notes       []string
	reasons
}

type trail struct{ inner, outer place }

// compiler reads the diagnostics of gcc and clang.
type compiler struct {
	*locator
	report *Report
	// errors counts repeats too.
	errors int

	open *diagnostic
	// gcc names the trail before a diagnostic, and neither compiler repeats it for the next one.
	trail            trail
	included, blamed place
	// below counts the lines since the last diagnostic or note, and caret is the one that had a caret.
	below, caret int
	inNote       bool
	// unhashed has the types whose missing std::hash was reported, and inUnhashed says that the trail names one.
	unhashed   []string
	inUnhashed bool
}

// read reports whether the line was the compiler's.
func (c *compiler) read(line string) bool {
	c.below++
	if c.open != nil && (indented(line) || contains(line, " |", "^")) && c.readSnippet(line) || c.readContext(line) || c.readDiagnostic(line) {
		return true
	}
	// Before version 17, clang quotes source without a gutter.
	if c.open != nil && (c.below == 1 || indented(line)) {
		if c.below == 1 {
			c.open.readSource(line)
		}
		return true
	}
	if !indented(line) {
		c.flush()
		c.trail, c.included, c.blamed, c.inUnhashed = trail{}, place{}, place{}, false
	}
	return false
}

func (c *compiler) readSnippet(line string) bool {
	text, numbered := line, false
	m := gutter.FindStringSubmatch(line)
	if m != nil {
		text, numbered = line[len(m[0]):], m[1] != ""
	}
	text = strings.TrimSpace(text)
	switch {
	case numbered:
		c.open.readSource(text)
		if m[1] == c.open.line() && !c.inNote {
			c.open.quoted = text
		}
	case strings.Contains(text, "^") && strings.Trim(text, "^~ ") == "":
		c.caret = c.below
	case c.caret > 0 && c.below == c.caret+1 && indented(line) && !c.inNote && !hasPrefix(text, "|", "•", "*", "from "):
		c.open.fix = text // gcc's labels, which start with a bar, stand in the same place.
	default:
		return m != nil
	}
	return true
}

func (c *compiler) readContext(line string) bool {
	match := func(clue string, pattern *regexp.Regexp) place {
		if strings.Contains(line, clue) {
			if m := pattern.FindStringSubmatch(line); m != nil {
				return place{m[1], m[2]}
			}
		}
		return place{}
	}
	if from := match(" from ", includeLine); from.known() {
		// gcc lists includes from the inside out, and clang from the outside in.
		if c.own(from) && (!indented(line) || !c.included.known()) {
			c.included = from
		} else if !indented(line) && strings.HasSuffix(line, ",") {
			c.included = place{}
		}
		return true
	}
	if from := cmp.Or(match(":   ", trailLine), match("inlined from", inlinedLine)); from.known() {
		c.extend(&c.trail, from)
		c.inUnhashed = c.inUnhashed || c.namesUnhashed(line)
		return true
	}
	if (strings.HasSuffix(line, ":") || strings.HasSuffix(line, ",")) && !contains(line, "error: ", "warning: ", "note: ") &&
		(contains(line, ": In ", ": At ") || hasPrefix(line, "In function", "In member", "In static", "In constructor", "In destructor")) {
		c.trail, c.inUnhashed = trail{}, c.namesUnhashed(line)
		return true
	}
	return false
}

func (c *compiler) extend(t *trail, from place) {
	if c.own(from) {
		t.inner, t.outer = cmp.Or(t.inner, from), from
	}
}

func (c *compiler) readDiagnostic(line string) bool {
	if indented(line) || !contains(line, "rror: ", "arning: ", "note: ") {
		return false
	}
	// Floods of these lines are common, and a regular expression would take several times as long.
	origin, rest, _ := strings.Cut(line, ": ")
	severity, message, _ := strings.Cut(rest, ": ")
	next := diagnostic{place: parsePlace(origin), severity: strings.ToLower(severity), message: message, trail: c.trail, included: c.included}
	if !slices.Contains([]string{"error", "fatal error", "warning", "note", "internal compiler error"}, next.severity) {
		return false
	}
	if !next.known() { // A driver, which gives its own name instead.
		if strings.Contains(origin, " ") {
			return false
		}
		next.message += " (" + origin + ")"
	}
	c.below, c.caret, c.inNote = 0, 0, next.severity == "note"
	if c.inNote {
		c.note(next.place, next.message)
		return true
	}
	if c.absorbs(next) {
		c.inNote = true
		c.findHash(message)
		return true
	}
	c.flush()
	c.open, next.aboutUnhashed = &next, c.inUnhashed
	next.startQuoting()
	c.findHash(message)
	if next.severity != "warning" {
		c.errors++
	}
	return true
}

func (c *compiler) note(p place, message string) {
	d := c.open
	if d == nil {
		return
	}
	d.readNote(p, message)
	c.findHash(message)
	switch {
	case p.known() && p == d.deletedAt: // The next error says more.
	case contains(message, "requested here", "required here", "while substituting", "while checking"):
		c.extend(&d.trail, p)
	case indented(message): // Why one more candidate does not match.
	case strings.HasPrefix(message, "each undeclared identifier"):
	case c.own(p) || strings.Contains(message, "did you "):
		d.mentioned = cmp.Or(d.mentioned, c.firstOwn(p))
		if p.file == d.file {
			p.file = c.pin(d.place, d.quoted).file
		}
		if len(d.notes) < maxNotes {
			d.notes = append(d.notes, "note: "+c.at(p, Clip(message, maxName)))
		}
	}
}

func (c *compiler) flush() {
	d := c.open
	if c.open = nil; d == nil {
		return
	}
	list := c.report.list(d.severity)
	explained := c.explain(d)
	if explained == "" && d.message != "" {
		return
	}
	message := d.severity + ": " + explained
	if !d.known() {
		list.Add(message)
		return
	}
	where := c.pin(d.place, d.quoted)
	key := c.show(where)
	if d.severity == "warning" {
		key += message
	}
	if blamed := c.blame(d); blamed.known() {
		// One misused template fails in many places of its library, so the user's line alone is the key.
		message += "\nin " + c.show(where)
		where, key, c.blamed = blamed, c.show(place{blamed.file, blamed.line()}), blamed
	} else if d.fix != "" {
		message += "\nsuggested: `" + Clip(d.fix, maxName) + "`"
	}
	if outer := d.trail.outer; outer.known() && outer != where {
		message += "\ninstantiated from " + c.show(outer)
	}
	list.addOnce(key, c.at(where, lines(message, lines(d.notes...))))
}

// blame returns the user's line that caused a diagnostic in a library, if there is one.
func (c *compiler) blame(d *diagnostic) place {
	switch {
	case c.own(d.place):
		return place{}
	case contains(d.file, "/usr/", "/include/c++/", "/lib/clang/", ".sdk/"): // The system's headers are not at fault.
		return cmp.Or(d.trail.inner, d.mentioned, c.blamed, d.included)
	default:
		return cmp.Or(d.trail.inner, c.blamed)
	}
}
