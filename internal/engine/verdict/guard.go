package verdict

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
)

// maxGuards is the most conditions that one pragma tests.
const maxGuards = 6

// guard is a condition that the patch tests where the loop starts.
type guard struct {
	// facts all hold under a guard that is only about numbers. text spells any other.
	facts []affine.Fact
	text  string
	// ranges keeps the bytes behind two pointers apart, unless mayBeEqual and the pointers are.
	ranges     map[*base][2]affine.Expr
	mayBeEqual bool
}

// spellGuard returns the first of some alternatives that can be written down, or nil.
func (l *instance) spellGuard(alternatives []depend.Guard) *guard {
	for _, facts := range alternatives {
		if !slices.ContainsFunc(facts, func(fact affine.Fact) bool { _, ok := l.spell(fact.Expr); return !ok }) {
			return &guard{facts: facts}
		}
	}
	return nil
}

// guardRanges returns the test that two accesses through different pointers never overlap, or nil.
func (l *instance) guardRanges(a, b access, mayBeEqual bool) *guard {
	g := &guard{ranges: map[*base][2]affine.Expr{}}
	for _, acc := range []access{a, b} {
		pointer := l.addressOf(acc).base
		_, isKnown := l.sizeOf(acc)
		low, high, ok := l.tester.Extent(depend.Access{Offset: acc.subscript.Offset, Size: acc.subscript.Size})
		if !ok || !isKnown || pointer.handle == nil {
			return nil
		}
		g.ranges[pointer] = [2]affine.Expr{low, high}
	}
	g.mayBeEqual = mayBeEqual
	if g.text = l.spellRanges(g); g.text == "" {
		return nil
	}
	return g
}

// guardBy adds a guard to the loop's, unless those imply it.
func (l *instance) guardBy(g *guard, a, b access) {
	if g == nil {
		return
	}
	for _, fact := range g.facts {
		if !slices.Contains(l.required, fact) && !l.table.Assume(l.required...).Proves(fact) {
			l.required = append(slices.DeleteFunc(l.required, l.table.Assume(fact).Proves), fact)
		}
	}
	if g.ranges != nil && !slices.ContainsFunc(l.apart, func(known *guard) bool { return l.absorb(known, g) }) {
		l.apart = append(l.apart, g)
	}
	if len(l.required)+len(l.apart) > maxGuards || l.table.Assume(l.required...).Impossible() {
		l.reportConflict(a, b, nil)
	}
}

// absorb widens the ranges of a guard to those of another on the same pointers, if their ends differ by constants.
func (l *instance) absorb(known, g *guard) bool {
	wider := &guard{ranges: map[*base][2]affine.Expr{}, mayBeEqual: known.mayBeEqual && g.mayBeEqual}
	for pointer, bounds := range g.ranges {
		old, isSame := known.ranges[pointer]
		if !isSame {
			return false
		}
		wider.ranges[pointer] = [2]affine.Expr{old[0].Min(bounds[0]), old[1].Max(bounds[1])}
	}
	if wider.text = l.spellRanges(wider); wider.text != "" {
		*known = *wider
	}
	return wider.text != ""
}

// condition spells all the loop's guards.
func (l *instance) condition() string {
	var parts []string
	for _, fact := range l.required {
		parts = append(parts, l.spellFact(fact))
	}
	for _, g := range l.apart {
		if len(l.required)+len(l.apart) > 1 {
			g.text = "(" + g.text + ")"
		}
		parts = append(parts, g.text)
	}
	return strings.Join(parts, " && ")
}

func (l *instance) spellRanges(g *guard) string {
	var pointers []*base
	for pointer := range g.ranges {
		pointers = append(pointers, pointer)
	}
	slices.SortFunc(pointers, func(x, y *base) int { return strings.Compare(x.handle.text, y.handle.text) })
	first, second := pointers[0].handle.element, pointers[1].handle.element
	unit, cast := int64(1), "(const char *)"
	if first.IsArithmetic() && first.Name == second.Name || first == second && first.Size > 0 {
		unit, cast = first.Size, ""
	}
	ok := true
	at := func(pointer *base, offset affine.Expr) string {
		elements, rest := offset.Sub(pointer.handle.offset).Factor(l.table.Const(unit))
		text, isSpelled := l.spell(elements)
		if ok = ok && isSpelled && rest == l.table.Const(0); text == "0" {
			return cast + pointer.handle.text
		}
		if len(elements.Monomials()) > 1 || strings.HasPrefix(text, "-") {
			text = "(" + text + ")"
		}
		return cast + pointer.handle.text + " + " + text
	}
	a, b := pointers[0], pointers[1]
	text := fmt.Sprintf("%s <= %s || %s <= %s", at(a, g.ranges[a][1]), at(b, g.ranges[b][0]), at(b, g.ranges[b][1]), at(a, g.ranges[a][0]))
	if g.mayBeEqual && a.handle.offset == b.handle.offset {
		text = fmt.Sprintf("%s == %s || %s", at(a, a.handle.offset), at(b, b.handle.offset), text)
	}
	if !ok {
		return ""
	}
	return text
}

// spellFact writes a fact as a comparison without negative terms.
func (l *instance) spellFact(fact affine.Fact) string {
	left, right := l.table.Const(0), l.table.Const(0)
	for _, m := range fact.Expr.Monomials() {
		part := l.table.Const(m.Coefficient)
		for _, factor := range m.Factors {
			part = part.Mul(factor.Expr)
		}
		if m.Coefficient < 0 {
			left = left.Sub(part)
		} else {
			right = right.Add(part)
		}
	}
	relation := [...]string{affine.NonNegative: "<=", affine.Zero: "==", affine.NonZero: "!="}[fact.Is]
	if constant, _ := left.Const(); fact.Is == affine.NonNegative && constant == 1 {
		left, relation = left.Plus(-1), "<"
	}
	if _, isConstant := left.Const(); isConstant {
		left, right, relation = right, left, strings.ReplaceAll(relation, "<", ">")
	}
	// Two variables of one signedness compare as they are, and so does one with a constant.
	isUnsigned := func(e affine.Expr) bool { return len(e.Terms()) == 1 && meaningOf(e.Terms()[0]).isUnsigned }
	_, isConstant := right.Const()
	s := speller{isMixed: !isConstant && isUnsigned(left) != isUnsigned(right)}
	return s.sum(left) + " " + relation + " " + s.sum(right)
}

// spell writes an invariant number as C, and reports whether all in it has a name.
func (l *instance) spell(e affine.Expr) (string, bool) {
	s := speller{}
	text := s.sum(e)
	return text, !s.failed
}

// speller writes arithmetic so that it is done in 64 bits with a sign.
type speller struct{ isMixed, failed bool }

func (s *speller) sum(e affine.Expr) (text string) {
	monomials := e.Monomials()
	slices.SortStableFunc(monomials, func(x, y affine.Monomial) int { return int(min(y.Coefficient, 0)>>63 - min(x.Coefficient, 0)>>63) })
	isAlone := len(monomials) == 1 && monomials[0].Coefficient == 1 && len(monomials[0].Factors) == 1
	for i, m := range monomials {
		var factors []string
		size := max(m.Coefficient, -m.Coefficient)
		for _, t := range m.Factors {
			factors = append(factors, s.term(t, !isAlone || s.isMixed))
		}
		isWide := len(m.Factors) > 0 && (meaningOf(m.Factors[0]).isUnsigned || m.Factors[0].Range.Hi > 1<<32)
		switch {
		case len(factors) == 0:
			factors = []string{fmt.Sprint(size)}
		case size != 1 && isWide:
			factors = slices.Insert(factors, 0, fmt.Sprint(size))
		case size != 1:
			factors = slices.Insert(factors, 0, fmt.Sprint(size, "LL"))
		case !isWide && !isAlone && (i == 0 || len(factors) > 1):
			factors[0] = "(long long)" + factors[0]
		}
		text += map[[2]bool]string{{true, true}: "-", {false, true}: " - ", {false, false}: " + "}[[2]bool{i == 0, m.Coefficient < 0}] + strings.Join(factors, " * ")
	}
	if text == "" {
		return "0"
	}
	return text
}

func (s *speller) term(t *affine.Term, needsSign bool) string {
	operand := func(i int) string {
		inner := speller{isMixed: true}
		text := inner.sum(t.Args[i])
		if s.failed = s.failed || inner.failed; strings.Contains(text, " ") {
			return "(" + text + ")"
		}
		return text
	}
	switch m := meaningOf(t); {
	case t.Kind == affine.Symbol && m.text != "" && m.isUnsigned && needsSign:
		return "(long long)" + m.text
	case t.Kind == affine.Symbol && m.text != "":
		return m.text
	case t.Kind == affine.Div, t.Kind == affine.Floor && t.Args[0].Range().Lo >= 0 && t.Args[1].Range().Lo > 0:
		s.failed = s.failed || t.Args[1].Range().Lo <= 0
		return "(" + operand(0) + " / " + operand(1) + ")"
	case t.Kind == affine.Rem:
		s.failed = s.failed || t.Args[1].Range().Lo <= 0
		return "(" + operand(0) + " % " + operand(1) + ")"
	case t.Kind == affine.Wrap && t.Bits == 32:
		return map[bool]string{true: "(long long)(int)", false: "(long long)(unsigned)"}[t.Signed] + operand(0)
	default:
		s.failed = true
		return ""
	}
}
