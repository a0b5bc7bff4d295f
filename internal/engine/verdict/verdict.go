package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
)

// maxReasons is how many obstacles are kept for one loop.
const maxReasons = 25

// verdict is the judgement on one instance of a loop.
type verdict struct {
	obstacles     []*Obstacle
	clauses       []clause
	prelude       string
	guard         string
	assumes       []string
	dataDependent []string
	copiedArrays  []copiedArray
	privateRoots  []flow.Root
	// rounds is set when floating-point numbers are added up under a mutex, in whatever order.
	rounds bool
}

// clause is how one variable is shared out among the threads.
type clause struct {
	// item is the variable or array section, as the pragma spells it.
	item string
	// A variable is reduced by an operator, or advances by a step, or else is private.
	operator, step string
	first, last    bool
	rounds         bool
}

// Reasons about data come before those about the loop's form, which are easier to mend.
var reasonOrder = []ReasonKind{
	AlreadyParallel, NotProfiled, TooComplex, CarriedDependency, StaticDependency, EarlyExit, SideEffect, UnknownCall,
	TooFewIterations, NotCanonical, NotPatchable,
}

// mergeVerdicts gives the loop the one pragma that suits all its instances, or their reasons.
func mergeVerdicts(loop *Loop, verdicts []verdict) {
	for _, v := range verdicts {
		for _, obstacle := range v.obstacles {
			if reason := obstacle.reason(); !slices.ContainsFunc(loop.Reasons, func(known Reason) bool { return known.Message == reason.Message }) {
				loop.Reasons = append(loop.Reasons, reason)
			}
		}
	}
	if len(loop.Reasons) > 0 {
		slices.SortStableFunc(loop.Reasons, func(a, b Reason) int {
			return slices.Index(reasonOrder, a.Kind) - slices.Index(reasonOrder, b.Kind)
		})
		loop.Reasons = loop.Reasons[:min(len(loop.Reasons), maxReasons)]
		return
	}
	clauses, prelude, guards := slices.Clone(verdicts[0].clauses), "", []string{}
	for _, v := range verdicts {
		if item := unify(clauses, v.clauses); item != "" {
			loop.Reasons = []Reason{{Kind: NotPatchable,
				Message: fmt.Sprintf("the instances of this template need different clauses for `%s`", item)}}
			return
		}
		prelude = cmp.Or(prelude, v.prelude)
		if v.guard != "" {
			guards = appendNew(guards, v.guard)
		}
		for _, sentence := range v.assumes {
			loop.Evidence.Assumes = appendNew(loop.Evidence.Assumes, sentence)
		}
		for _, name := range v.dataDependent {
			loop.Evidence.DataDependent = appendNew(loop.Evidence.DataDependent, name)
		}
	}
	loop.Pragma = spell(clauses)
	loop.Pragma.Prelude, loop.Pragma.Guard = prelude, Conjunction(guards...)
	switch {
	case len(loop.Evidence.Assumes) > 0:
		loop.Evidence.Basis = Observed
	case len(guards) > 0:
		loop.Evidence.Basis = Guarded
	default:
		loop.Evidence.Basis = Proved
	}
	loop.Pragma.Rounds = loop.Pragma.Rounds || slices.ContainsFunc(verdicts, func(v verdict) bool { return v.rounds })
}

// unify widens clauses to serve another instance too, or returns the item on which they disagree.
func unify(clauses, others []clause) string {
	for _, c := range slices.Concat(clauses, others) {
		same := func(other clause) bool {
			return other.item == c.item && other.operator == c.operator && other.step == c.step
		}
		mine, theirs := slices.IndexFunc(clauses, same), slices.IndexFunc(others, same)
		// Copying a value out is right only where each instance was shown to write it last.
		if mine < 0 || theirs < 0 || clauses[mine].last != others[theirs].last {
			return c.item
		}
		clauses[mine].first = clauses[mine].first || c.first
		clauses[mine].rounds = clauses[mine].rounds || c.rounds
	}
	return ""
}

func spell(clauses []clause) *Pragma {
	pragma := &Pragma{}
	list := func(opening string, belongs func(clause) bool) {
		var items []string
		for _, c := range clauses {
			if belongs(c) {
				items = append(items, c.item)
			}
		}
		if len(items) > 0 {
			pragma.Clauses = appendNew(pragma.Clauses, opening+strings.Join(items, ", ")+")")
		}
	}
	list("private(", func(c clause) bool { return c.operator == "" && c.step == "" && !c.first && !c.last })
	list("firstprivate(", func(c clause) bool { return c.first })
	list("lastprivate(", func(c clause) bool { return c.last })
	for _, c := range clauses {
		if c.step != "" {
			pragma.Clauses = append(pragma.Clauses, fmt.Sprintf("linear(%s:%s)", c.item, c.step))
		}
	}
	for _, c := range clauses {
		if c.operator != "" {
			list("reduction("+c.operator+":", func(other clause) bool { return other.operator == c.operator })
			pragma.Reduces, pragma.Rounds = true, pragma.Rounds || c.rounds
		}
	}
	return pragma
}

// Conjunction joins C conditions by &&, leaving out empty ones.
func Conjunction(conditions ...string) string {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(condition string) bool { return condition == "" })
	for i, condition := range conditions {
		if len(conditions) > 1 && strings.Contains(condition, "||") {
			conditions[i] = "(" + condition + ")"
		}
	}
	return strings.Join(conditions, " && ")
}
