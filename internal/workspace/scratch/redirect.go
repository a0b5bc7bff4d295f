package scratch

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/project"
)

// redirector rewrites mentions of the copied folders' absolute paths into the paths of their copies.
type redirector struct {
	// spellings are the ways to write those paths, and targets what replaces each.
	spellings, targets []string
}

// quotings are the ways in which scripts protect the special characters of a path.
var quotings = []*strings.Replacer{
	strings.NewReplacer(),
	strings.NewReplacer(" ", `\ `),
	strings.NewReplacer(" ", `\ `, "'", `\'`, `"`, `\"`, "(", `\(`, ")", `\)`, "&", `\&`, "$", `\$`),
	strings.NewReplacer("'", `'\''`),
	strings.NewReplacer(`"`, `\"`, "$", `\$`),
}

func newRedirector(p *project.Project, prefix string, siblings []string) redirector {
	var r redirector
	add := func(path, original string) {
		starts, below := []string{""}, []string{path}
		if rest, ok := disk.Within(p.Env.Get("HOME"), path); ok && rest != "." {
			for _, home := range []string{"~/", "$HOME/", "${HOME}/", "$(HOME)/"} {
				starts, below = append(starts, home), append(below, rest)
			}
		}
		for i, start := range starts {
			for _, quoting := range quotings {
				if spelling := start + quoting.Replace(below[i]); !slices.Contains(r.spellings, spelling) {
					r.spellings, r.targets = append(r.spellings, spelling), append(r.targets, prefix+quoting.Replace(original))
				}
			}
		}
	}
	add(p.Root, p.Root)
	add(p.Spelling, p.Root)
	for _, sibling := range siblings {
		add(sibling, sibling)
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
			for word > 0 && (project.IsNameByte(text[word-1]) || text[word-1] == '/') {
				word--
			}
			if optionName.MatchString(text[word:start]) && (from == len(text) || !project.IsNameByte(text[from])) {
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
