package buildlog

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	cmakeHeader = regexp.MustCompile(`^CMake (?:Deprecation )?(Error|Warning)(?: \(\w+\))?(?: at (.+?):(\d+)(?: \(\w+\))?| in (.+?))?:(.*)$`)
	cmakeCaller = regexp.MustCompile(`^  ` + placePattern + ` \(\w+\)$`)
)

// cmake reads the messages of CMake's configure step: a header, an indented body and a call stack.
type cmake struct {
	*locator
	report *Report
	errors int

	severity      string
	where, caller place
	body          head
	inStack       bool
}

// read reports whether the line was part of a message.
func (c *cmake) read(line string) bool {
	if c.severity != "" {
		switch {
		case strings.HasPrefix(line, "Call Stack"):
			c.inStack = true
			return true
		case c.inStack && indented(line):
			if m := cmakeCaller.FindStringSubmatch(line); m != nil {
				c.caller = cmp.Or(c.caller, c.firstOwn(place{m[1], m[2]}))
			}
			return true
		case line == "" || indented(line):
			c.body.add(strings.TrimSpace(line))
			return true
		}
		c.flush()
	}
	if !strings.HasPrefix(line, "CMake ") {
		return false
	}
	m := cmakeHeader.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	c.severity, c.where, c.caller, c.body, c.inStack = strings.ToLower(m[1]), place{m[2], m[3]}, place{}, head{}, false
	if m[4] != "" {
		c.body.add("in " + m[4] + ":")
	}
	c.body.add(m[5])
	if c.severity == "error" {
		c.errors++
	}
	return true
}

func (c *cmake) flush() {
	if c.severity == "" {
		return
	}
	// A target whose source is missing is reported again as having none.
	body := strings.ReplaceAll(c.body.String(), "\n", " ")
	where := cmp.Or(c.firstOwn(c.where), c.caller, c.where)
	entry := c.at(where, c.severity+": CMake: "+body)
	key := entry
	if where.known() && strings.HasPrefix(body, "Cannot find source file") || strings.HasPrefix(body, "No SOURCES given") {
		key = c.show(where)
	}
	c.report.list(c.severity).addOnce(key, entry)
	c.severity = ""
}
