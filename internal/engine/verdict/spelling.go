package verdict

import (
	"maps"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// checkSpelling makes sure that the name in the clause is the name in the loop.
func (v *variable) checkSpelling() {
	text := v.loop.text().Flat()
	switch alias := v.constantAlias(); {
	case alias != "":
		v.object("the loop also reaches it through `%s`, which a clause does not redirect", alias)
	case v.kind == globalVariable && !v.loop.ModuleOf(v.loop.fn.Function).CXX && !text.Mentions(v.name):
		v.object("the loop does not spell its name")
	case v.kind == globalVariable && v.isUsedUnspelled():
		v.object("the loop also uses it without spelling its name, as through a default argument or a reference")
	case v.kind == memberVariable:
		// gcc applies a clause to the bare name of a member only.
		if isQualifiedMember(text, v.name) || !text.Mentions(v.name) {
			v.object("a clause reaches a member only where the loop spells it as plain `%s`", v.name)
		}
	case v.kind == globalVariable && v.loop.ModuleOf(v.loop.fn.Function).CXX:
		var spellings []string
		for i, t := range text {
			if start := text.NameStart(i); t.Is(v.name) && !text.At(start-1).Is(".", "->") {
				spellings = appendNew(spellings, strings.ReplaceAll(text[start:i+1].String(), " ", ""))
			}
		}
		if len(spellings) == 1 && spellings[0] == v.name && v.root.Global.Variable().StaticMember {
			v.object("clang takes no clause on a static member")
		} else if len(spellings) == 1 {
			v.name = spellings[0]
		} else {
			v.object("the loop does not spell it in one way that a clause could repeat")
		}
	}
}

// isQualifiedMember reports whether some code has a name after `this->`, `(*this).` or a scope.
func isQualifiedMember(code source.Tokens, name string) bool {
	for i, t := range code {
		if t.Is(name) && (code.Has(i-2, "this", "->") || code.Has(i-3, "this", ")", ".") || code.Has(i-1, "::")) {
			return true
		}
	}
	return false
}

// constantAlias returns a reference or a constant pointer to a global that the loop names. Clang puts the global in its place.
func (v *variable) constantAlias() string {
	if v.kind != globalVariable {
		return ""
	}
	code := v.loop.sources.file(v.loop.start.File).From(1, 1, v.loop.start.Line)
	for i, t := range code {
		if !t.Is(v.name) {
			continue
		}
		if alias := boundAlias(code[:code.NameStart(i)]); alias != "" && v.loop.text().Mentions(alias) {
			return alias
		}
	}
	return ""
}

// boundAlias returns the reference or constant pointer with whose declaration some code ends, up to the first value: `int &r =`.
func boundAlias(code source.Tokens) string {
	opener := len(code) - 1
	if code.Has(opener, "&") {
		opener--
	}
	name := opener - 1
	if !code.At(opener).Is("=", "{", "(") || code.At(name).Kind != source.Word {
		return ""
	}
	isConstant := code.At(name-1).Is("&", "&&") || code.Has(name-2, "*", "const")
	for i := name - 1; code.Has(name-1, "*") && i >= 0 && !code[i].Is("=", ";", "(", ")", "{", "}"); i-- {
		isConstant = isConstant || code[i].Is("constexpr")
	}
	if !isConstant {
		return ""
	}
	return code[name].Text
}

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
	for _, t := range v.loop.text().Flat() {
		if t.Kind == source.Word && v.isSpelledBy(t.Text, files, map[string]bool{}) {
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
		if slices.ContainsFunc(v.loop.sources.macrosOf(file)[name], func(part source.Token) bool { return v.isSpelledBy(part.Text, files, expanded) }) {
			return true
		}
	}
	return false
}

// spellsPlainly reports whether the loop has a name in it, and never with a scope or an object before it.
func (l *instance) spellsPlainly(name string) bool {
	code := l.text().Flat()
	for i, t := range code {
		if t.Is(name) && code.At(i-1).Is(".", "->", "::") {
			return false
		}
	}
	return code.Mentions(name)
}
