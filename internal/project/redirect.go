package project

import (
	"regexp"
	"strings"
)

// redirector rewrites mentions of the project's absolute path into the path of its scratch copy.
type redirector struct {
	// spellings are the ways to write the root, and targets what replaces each.
	spellings, targets []string
}

func newRedirector(p *Project, copyRoot string) redirector {
	var r redirector
	add := func(spelling string) {
		r.spellings, r.targets = append(r.spellings, spelling), append(r.targets, copyRoot)
		if escape := strings.NewReplacer(" ", `\ `).Replace; escape(spelling) != spelling {
			r.spellings, r.targets = append(r.spellings, escape(spelling)), append(r.targets, escape(copyRoot))
		}
	}
	for _, root := range []string{p.Root, p.spelling} {
		add(root)
		if below, ok := within(p.Env.Get("HOME"), root); ok && below != "." {
			for _, home := range []string{"~", "$HOME", "${HOME}", "$(HOME)"} {
				add(home + "/" + below)
			}
		}
	}
	return r
}

// optionName matches a flag that a path is glued to, as in -I/usr/include, and the "-" of ${A:-/usr}.
var optionName = regexp.MustCompile(`^(-[A-Za-z]*)?$`)

func (r redirector) redirect(text string) string {
	for i, spelling := range r.spellings {
		var result strings.Builder
		done := 0
		for from := 0; ; {
			offset := strings.Index(text[from:], spelling)
			if offset < 0 {
				break
			}
			start := from + offset
			from = start + len(spelling)
			word := start
			for word > 0 && (isNameByte(text[word-1]) || text[word-1] == '/') {
				word--
			}
			if optionName.MatchString(text[word:start]) && (from == len(text) || !isNameByte(text[from])) {
				result.WriteString(text[done:start] + r.targets[i])
				done = from
			}
		}
		if done > 0 {
			text = result.String() + text[done:]
		}
	}
	return text
}

func isNameByte(b byte) bool {
	return b >= 0x80 || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("_-.+", b) >= 0
}
