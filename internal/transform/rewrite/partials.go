package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
)

// partial is a result of which each thread or each iteration makes a part. Only one of the fields is set.
type partial struct {
	collected, summed *verdict.Datum
	best              *verdict.Best
	sum               verdict.Sum
}

func (p partial) isPerIteration() bool { return p.summed == nil }

// addPartial reports whether a datum can be built from parts. Where a tail can do as well, it is left to that.
func (p *plan) addPartial(d *verdict.Datum, isDeep bool) bool {
	if sum, ok := p.study.Sum(d); ok && p.sums {
		p.partials, p.scheme.Gathered = append(p.partials, partial{summed: d, sum: sum}), append(p.scheme.Gathered, d)
		return true
	}
	if !isDeep {
		return false
	}
	if best, ok := p.study.Best(d); ok {
		p.partials, p.scheme.Gathered = append(p.partials, partial{best: &best}), slices.Concat(p.scheme.Gathered, best.Others, []*verdict.Datum{best.Key})
		return true
	}
	if p.study.IsOnlyAppendedTo(d) {
		p.partials, p.scheme.Gathered = append(p.partials, partial{collected: d}), append(p.scheme.Gathered, d)
		return true
	}
	return false
}

func (d *draft) writePartials() {
	for _, p := range d.partials {
		switch {
		case p.summed != nil:
			d.writeSum(p.summed, p.sum)
		case p.best != nil:
			d.writeBest(p.best)
		default:
			d.writeCollect(p.collected)
		}
	}
}

// ownName gives a datum another name throughout the body.
func (d *draft) ownName(datum *verdict.Datum) string {
	own := d.newName("own", datum.Name)
	d.rename(d.Parts[0].Tokens, datum.Name, own)
	return own
}

func (d *draft) writeSum(datum *verdict.Datum, sum verdict.Sum) {
	w, own := d.w, d.ownName(datum)
	d.rules.Reduces, d.rules.Rounds = true, d.rules.Rounds || sum.Rounds
	d.say(UserReduction, "Each thread adds into its own `%s`, which starts at zero, and the copies are added up at the end. The loop does nothing else with it.", datum.Name)
	d.enter = append(d.enter, func() {
		if d.cxx {
			w.line("auto %s = %s;", own, datum.Name)
		} else {
			w.line("%s = %s;", declare(datum.Type.Spelling, own), datum.Name)
		}
		for _, member := range sum.Members {
			w.line("%s%s = 0;", own, member)
		}
		if sum.IsMatrix {
			w.line("%s.setZero();", own)
		} else if len(sum.Members) == 0 {
			w.line("%s = 0;", own)
		}
	})
	d.leave = append(d.leave, func() {
		if w.line("#pragma omp critical"); len(sum.Members) == 0 {
			w.line("%s += %s;", datum.Name, own)
			return
		}
		w.open("")
		for _, member := range sum.Members {
			w.line("%[1]s%[3]s += %[2]s%[3]s;", datum.Name, own, member)
		}
		w.close()
	})
}

func (d *draft) writeCollect(datum *verdict.Datum) {
	w, own := d.w, d.ownName(datum)
	d.require(datum.Type.Spelling != "")
	d.say(Collect, "Each iteration collects into its own `%s`, and the parts are joined in order. The loop does not read what it collects.", datum.Name)
	d.first = append(d.first, func() { w.line("%s;", declare(strings.TrimSuffix(datum.Type.Spelling, " *"), own)) })
	d.join = append(d.join, func() { w.line("%[1]s.insert(%[1]s.end(), %[2]s.begin(), %[2]s.end());", datum.Name, own) })
}

func (d *draft) writeBest(best *verdict.Best) {
	w, kept := d.w, append([]*verdict.Datum{best.Key}, best.Others...)
	start, owns := d.newName("first", best.Key.Name), make([]string, len(kept))
	for i, datum := range kept {
		owns[i] = d.ownName(datum)
		d.require(datum.Type.Spelling != "")
	}
	test := fmt.Sprintf("%s %s %s", owns[0], best.Relation, best.Key.Name)
	found := ""
	// Where a tie wins, so would an iteration that found nothing.
	if strings.HasSuffix(best.Relation, "=") {
		found = d.newName("found")
		test = found + " && " + test
		code := d.file.Tokens
		open := code.Closer(code.Enclosing(indexAt(d.file, best.At))) + 1
		if first := code.At(open + 1).Start; d.require(code.Has(open, "{")) && startsLine(d.file, first) {
			d.replace(first, first, found+" = 1;\n"+d.file.Indent(d.file.Line(first)))
		} else {
			d.replace(first, first, found+" = 1; ")
		}
	}
	d.say(UserReduction, "Each iteration finds its own best `%s`, and these are compared in order, so ties go as in the serial program.", best.Key.Name)
	d.before = append(d.before, func() { w.line("const %s = %s;", declare(best.Key.Type.Spelling, start), best.Key.Name) })
	d.first = append(d.first, func() {
		w.line("%s = %s;", declare(best.Key.Type.Spelling, owns[0]), start)
		for i, datum := range best.Others {
			w.line("%s = %s;", declare(datum.Type.Spelling, owns[i+1]), map[bool]string{true: "{}", false: "0"}[d.cxx])
		}
		if found != "" {
			w.line("int %s = 0;", found)
		}
	})
	d.join = append(d.join, func() {
		w.open("if (%s)", test)
		for i, datum := range kept {
			w.line("%s = %s;", datum.Name, owns[i])
		}
		w.close()
	})
}
