package analysis

import (
	"regexp"
	"strings"

	"lathe/internal/ir"
)

// checkSpelling makes sure that the name in the clause is the name in the loop.
func (v *variable) checkSpelling() {
	text, name := v.loop.text(), regexp.QuoteMeta(v.name)
	switch alias := v.constantAlias(); {
	case alias != "":
		v.object(aliasHint, "the loop also reaches it through `%s`, which a clause does not redirect", alias)
	case v.kind == globalVariable && !v.loop.ModuleOf(v.loop.fn.Function).CXX && !mentions(text, v.name):
		v.object(aliasHint, "the loop does not spell its name")
	case v.kind == globalVariable && v.isUsedUnspelled():
		v.object(aliasHint, "the loop also uses it without spelling its name, as through a default argument or a reference")
	case v.kind == memberVariable:
		// gcc applies a clause to the bare name of a member only.
		if regexp.MustCompile(`(this\s*->|this\s*\)\s*\.|::)\s*`+name+`\b`).MatchString(text) || !regexp.MustCompile(`\b`+name+`\b`).MatchString(text) {
			v.object("write it without `this->`, or use a local and store it after the loop",
				"a clause reaches a member only where the loop spells it as plain `%s`", v.name)
		}
	case v.kind == globalVariable && v.loop.ModuleOf(v.loop.fn.Function).CXX:
		var spellings []string
		for _, match := range regexp.MustCompile(`(\.|->)?\s*((?:\w*\s*::\s*)*)\b`+name+`\b`).FindAllStringSubmatch(text, -1) {
			if match[1] == "" {
				spellings = appendNew(spellings, strings.Join(strings.Fields(match[2]), "")+v.name)
			}
		}
		if len(spellings) == 1 && spellings[0] == v.name && v.root.Global.Variable().StaticMember {
			v.object("use a local and store it after the loop", "clang takes no clause on a static member")
		} else if len(spellings) == 1 {
			v.name = spellings[0]
		} else {
			v.object("", "the loop does not spell it in one way that a clause could repeat")
		}
	}
}

// constantAlias returns a reference or a constant pointer to a global that the loop names. Clang puts the global in its place.
func (v *variable) constantAlias() string {
	if v.kind != globalVariable {
		return ""
	}
	binding := regexp.MustCompile(`(?:&|\*\s*const\b|\bconstexpr\b[^=;(){}]*?[*&])\s*(\w+)\s*[={(]\s*&?\s*(?:\w*::)*` + regexp.QuoteMeta(v.name) + `\b`)
	for _, line := range strings.Split(v.loop.sources.between(v.loop.start.File, 1, v.loop.start.Line), "\n") {
		if !strings.Contains(line, v.name) {
			continue
		}
		for _, match := range binding.FindAllStringSubmatch(line, -1) {
			if mentions(v.loop.text(), match[1]) {
				return match[1]
			}
		}
	}
	return ""
}

var leadingName = regexp.MustCompile(`^\w+`)

// isUsedUnspelled reports whether the loop uses a global in more places than it names it, macros aside.
func (v *variable) isUsedUnspelled() bool {
	l := v.loop
	places := map[ir.Location]bool{}
	for _, in := range v.uses {
		at := l.lineOf(in)
		if !l.isMacro(leadingName.FindString(l.sources.from(at, in.Location().Column, at.Line))) {
			places[in.Location()] = true
		}
	}
	return len(places) > len(wholeWord(v.name).FindAllString(l.text(), -1))
}

// isMacro reports whether one of the unit's own files defines a name as a macro.
func (l *instance) isMacro(name string) bool {
	for _, file := range l.ModuleOf(l.fn.Function).Unit.Files {
		if l.sources.macrosOf(file)[name] {
			return true
		}
	}
	return false
}

func wholeWord(name string) *regexp.Regexp {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
}

func mentions(text, name string) bool {
	return wholeWord(name).MatchString(text)
}
