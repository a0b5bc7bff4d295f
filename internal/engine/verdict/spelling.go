package verdict

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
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
		if regexp.MustCompile(`(this\s*->|this\s*\)\s*\.|::)\s*`+name+`\b`).MatchString(text) || !mentions(text, v.name) {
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

var word = regexp.MustCompile(`\w+`)

// isUsedUnspelled reports whether the loop uses a global in more places than it names it, itself or by a macro.
func (v *variable) isUsedUnspelled() bool {
	places := map[ir.Location]bool{}
	for _, in := range v.uses {
		if slices.ContainsFunc(in.Args, v.isAt) {
			places[in.Location()] = true
		}
	}
	unit := v.loop.ModuleOf(v.loop.fn.Function).Unit
	files, spelled := slices.AppendSeq(slices.Clone(unit.Read), maps.Values(unit.Files)), 0
	for _, name := range word.FindAllString(v.loop.text(), -1) {
		if v.isSpelledBy(name, files, map[string]bool{}) {
			spelled++
		}
	}
	return len(places) > spelled
}

func (v *variable) isSpelledBy(name string, files []string, expanded map[string]bool) bool {
	if name == v.name || expanded[name] {
		return name == v.name
	}
	expanded[name] = true
	for _, file := range files {
		if slices.ContainsFunc(v.loop.sources.macrosOf(file)[name], func(part string) bool { return v.isSpelledBy(part, files, expanded) }) {
			return true
		}
	}
	return false
}

func mentions(text, name string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).MatchString(text)
}

// spellsPlainly reports whether the loop has a name in it, and never with a scope or an object before it.
func (l *instance) spellsPlainly(name string) bool {
	return mentions(l.text(), name) && !regexp.MustCompile(`(\.|->|::)\s*`+regexp.QuoteMeta(name)+`\b`).MatchString(l.text())
}
