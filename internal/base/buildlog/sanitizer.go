package buildlog

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	sanitizerHeader = regexp.MustCompile(`(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?: on (?:unknown )?(?:address )?0x.*| \(pid=.*)?$`)
	undefinedLine   = regexp.MustCompile(`^` + placePattern + `: (runtime error: .*)`)
	stackFrame      = regexp.MustCompile(`^ +#\d+ (?:0x\w+ +(?:in )?)?(.*?)(?: \(BuildId: \w+\))?$`)
	framePlace      = regexp.MustCompile(`^(.*?) (/.+?|\S+):(\d+(?::\d+)?)(?: \(.*\))?$`)
	address         = regexp.MustCompile(` at 0x\w+`)
)

// sanitizer reduces a report of a sanitizer to its kind and, for each stack, the user's innermost frame.
type sanitizer struct {
	*program
	kind   string
	where  place
	stacks head
	// caption is the line above the current stack. frame is its best frame so far, and final once it is the user's.
	caption, frame string
	final          bool
}

func (s *sanitizer) read(line string) bool {
	if strings.Contains(line, ": runtime error: ") {
		if m := undefinedLine.FindStringSubmatch(line); m != nil {
			s.sanitized = true
			where := place{m[1], m[2]}
			s.reports.addOnce(s.show(where), s.at(where, m[3]))
			return true
		}
	}
	if strings.Contains(line, "Sanitizer: ") {
		if m := sanitizerHeader.FindStringSubmatch(line); m != nil {
			s.flush()
			s.kind, s.sanitized = m[1], true
			return true
		}
		if strings.HasPrefix(line, "SUMMARY: ") {
			s.flush()
			return true
		}
	}
	if s.kind == "" {
		return false
	}
	if m := stackFrame.FindStringSubmatch(line); m != nil {
		s.addFrame(m[1])
	} else if s.endStack(); line != "" && !strings.HasPrefix(line, "==") {
		s.caption = strings.TrimSuffix(address.ReplaceAllString(strings.TrimSpace(line), ""), ":")
	}
	return true
}

func (s *sanitizer) addFrame(text string) {
	if s.final {
		return
	}
	// The runtime's own frames have relative names that match no file.
	if m := framePlace.FindStringSubmatch(text); m != nil && len(s.candidates(m[2])) > 0 && s.own(place{m[2], m[3]}) {
		where := place{m[2], m[3]}
		s.where, s.frame, s.final = cmp.Or(s.where, where), s.show(where)+" in "+m[1], true
	} else if s.frame == "" || contains(s.frame, "interceptor", "san_", "operator new", "operator delete") {
		s.frame = text
	}
}

func (s *sanitizer) endStack() {
	if s.frame != "" {
		s.stacks.add(cmp.Or(s.caption, "at") + ": " + Clip(s.frame, maxName))
		s.caption, s.frame, s.final = "", "", false
	}
}

func (s *sanitizer) flush() {
	if s.kind != "" {
		s.endStack()
		s.reports.Add(s.at(s.where, lines(s.kind, s.stacks.String())))
	}
	*s = sanitizer{program: s.program}
}
