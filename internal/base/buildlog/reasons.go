package buildlog

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the reason for an error of C++ whose message gives only a consequence.

// maxReasonNotes is how many calls deep a constant evaluation may pass its message on before it fails.
const maxReasonNotes = 2

var stringLiteral = regexp.MustCompile(`"(?:[^"\\]|\\.)*[A-Za-z](?:[^"\\]|\\.)*"`)

// disabledHash stands before a type that std::hash does not support, in libstdc++ and libc++.
var disabledHash = []string{"__hash_enum<", "__enum_hash<", "__hash_not_enabled<", "deleted function ‘std::hash<", "deleted function 'std::hash<"}

// reasons is what the lines of a diagnostic have told about its cause.
type reasons struct {
	// evaluated is the text that a constant evaluation tried to report, such as a format string's fault.
	evaluated string
	// quoting says that the source lines being read may hold that text, and noteCount counts the notes so far.
	quoting   bool
	noteCount int
	// deletedAt is where gcc said that a function is implicitly deleted. Its next error is why, and because has the last of those.
	deletedAt place
	because   string
	// unhashed is a type without std::hash, and aboutUnhashed marks a consequence of one that was reported before.
	unhashed      string
	aboutUnhashed bool
}

func isConstantEvaluation(message string) bool {
	return contains(message, "constant expression", "non-‘constexpr’", "non-'constexpr'")
}

// startQuoting is for the source under the error itself. clang shows the outermost call there, and gcc the innermost.
func (d *diagnostic) startQuoting() {
	d.quoting = isConstantEvaluation(d.message) && !hasPrefix(d.message, "call to consteval", "constexpr variable", "static assertion", "static_assert")
}

func (d *diagnostic) readNote(p place, message string) {
	d.noteCount++
	d.quoting = isConstantEvaluation(d.message) && d.noteCount <= maxReasonNotes && p != d.place && !strings.HasSuffix(message, "declared here")
	if strings.Contains(message, "is implicitly deleted because the default definition") {
		d.deletedAt = p
	}
}

func (d *diagnostic) readSource(text string) {
	if d.quoting && d.evaluated == "" {
		d.evaluated = stringLiteral.FindString(text)
	}
}

// absorbs reports whether an error only goes on to explain the open one.
func (c *compiler) absorbs(next diagnostic) bool {
	d := c.open
	if d == nil || !d.deletedAt.known() || next.severity != "error" {
		return false
	}
	if next.place == d.deletedAt {
		d.because = next.message
		return true
	}
	return !c.own(next.place) && (!next.trail.inner.known() || next.trail == d.trail)
}

// findHash looks at a line of the open diagnostic.
func (c *compiler) findHash(line string) {
	if !strings.Contains(line, "hash") {
		return
	}
	d := c.open
	d.aboutUnhashed = d.aboutUnhashed || c.namesUnhashed(line)
	for _, clue := range disabledHash {
		if _, rest, found := strings.Cut(line, clue); found && d.unhashed == "" && !strings.HasPrefix(rest, "_Tp") {
			d.unhashed = firstArgument(rest)
		}
	}
}

func (c *compiler) namesUnhashed(line string) bool {
	return slices.ContainsFunc(c.unhashed, func(name string) bool { return strings.Contains(squeeze(line), "hash<"+name+">") })
}

// squeeze makes the compilers' spellings of one type equal.
var squeeze = strings.NewReplacer(" ", "", "std::", "").Replace

// firstArgument returns the first of the template arguments that a text starts with.
func firstArgument(text string) string {
	depth := 0
	for i, r := range text {
		if depth == 0 && (r == ',' || r == '>') {
			return Clip(text[:i], maxName)
		} else if r == '<' || r == '(' {
			depth++
		} else if r == '>' || r == ')' {
			depth--
		}
	}
	return ""
}

// explain returns a diagnostic's message with its reason, or "" for a consequence of an earlier error.
func (c *compiler) explain(d *diagnostic) string {
	switch {
	case d.severity == "warning":
	case d.aboutUnhashed && (d.unhashed != "" || !c.own(d.place)) || slices.Contains(c.unhashed, squeeze(d.unhashed)):
		return ""
	case d.unhashed != "":
		if len(c.unhashed) < maxNotes*maxNotes {
			c.unhashed = append(c.unhashed, squeeze(d.unhashed))
		}
		return d.unhashed + " has no std::hash: specialize that, or give the container a hash function\n" + Clip(d.message, maxName)
	case d.evaluated != "":
		return Clip(d.evaluated, maxName) + ", in a constant evaluation: " + Clip(d.message, maxName)
	case d.because != "":
		return Clip(d.message, maxEntry/4) + "\nbecause: " + Clip(d.because, maxEntry/4)
	}
	return Clip(d.message, maxEntry/2)
}
