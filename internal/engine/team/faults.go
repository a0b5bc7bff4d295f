package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// fault is a finding, with what it takes to mend it.
type fault struct {
	Finding
	// conflicts are all the pairs of accesses behind a race.
	conflicts []conflict
	// owner is the directive whose clause is wrong, and copy the variable that the clause made in function.
	owner    *directive
	function *ir.Function
	copy     variable
}

type conflict struct {
	between  between
	distance uint64
	sides    [2]side
}

// side is one access of a conflict.
type side struct {
	site
	writes bool
	// under is the innermost directive that shared its work out, or nil.
	under *directive
	// local is the variable in the access's own function, and outer what its callers passed for that, in holder.
	local, outer variable
	holder       *ir.Function
}

// add returns the fault that is there already for the variable, or else the new one.
func (r *record) add(f *fault) *fault {
	if at := slices.IndexFunc(r.faults, func(known *fault) bool { return known.Variable == f.Variable }); at >= 0 {
		return r.faults[at]
	}
	r.faults = append(r.faults, f)
	return f
}

func (p *Program) findFaults(r *record) {
	// A wrong clause comes first, since races on its variable follow from it.
	for _, e := range r.events {
		if e.name == "unset" {
			p.noteUnset(r, p.siteAt(e.values[0]), p.directives[e.values[1]])
		}
	}
	for _, e := range r.events {
		if e.name == "stale" {
			p.noteStale(r, p.directives[e.construct], p.siteAt(e.values[0]))
		}
	}
	for _, d := range p.sorted() {
		if _, isInner := r.inner[d]; isInner || d == r.directive {
			p.checkReductions(r, d)
			p.checkContainers(r, d)
		}
	}
	for _, e := range r.events {
		switch e.name {
		case "race":
			p.noteRace(r, conflict{between(e.values[0]), e.values[1], [2]side{p.sideOf(e.values[2:5]), p.sideOf(e.values[5:8])}})
		case "deadlock":
			at := p.accessAt(p.siteAt(e.values[0]).Instr, false)
			at.Call = ""
			r.add(&fault{Finding: Finding{Kind: Deadlock, Accesses: []Access{}, Message: "every thread waits for another, one of them " +
				where(at, r.File) + ": all threads must come to each barrier, and take locks in one order"}})
		}
	}
}

func (p *Program) sideOf(values []uint64) side {
	s := side{site: p.siteAt(values[0]), writes: values[1] == 1, under: p.directives[values[2]]}
	if s.Instr != nil {
		s.local = variableAt(s.Function(), s.address)
		s.holder, s.outer = p.outermost(s.Function(), s.local)
	}
	return s
}

func where(a Access, home string) string {
	text := fmt.Sprint("at line ", a.Line)
	if a.Line == 0 {
		text = "in a library"
	} else if a.File != home {
		text = fmt.Sprintf("at %s:%d", a.File, a.Line)
	}
	if a.Call != "" {
		return "by `" + a.Call + "` " + text
	}
	return text
}

func (p *Program) noteRace(r *record, c conflict) {
	first, second := c.sides[0], c.sides[1]
	accesses := []Access{p.accessAt(first.Instr, first.writes), p.accessAt(second.Instr, second.writes)}
	// A library's call may touch any of its arguments, so a plain access has the surer name.
	named := second
	if second.outer.name == "" || first.outer.name != "" && second.Op == ir.Call && (first.Op != ir.Call || first.writes) {
		named = first
	}
	f := Finding{Kind: Race, Variable: cmp.Or(named.outer.name, accesses[1].Call, "memory"), Accesses: accesses}
	subject := "`" + cmp.Or(named.outer.String(), f.Variable) + "`"
	if named.local.name != named.outer.name {
		subject += " (there `" + named.local.String() + "`)"
	}
	story := fmt.Sprintf("%s is %s %s and %s %s", subject, participle(first.writes), where(accesses[0], r.File), participle(second.writes), where(accesses[1], r.File))
	switch {
	case isHiddenState(first) && isHiddenState(second):
		f.Kind, f.Variable = HiddenState, accesses[1].Call
		f.Message = fmt.Sprintf("`%s` keeps its state inside the C library, and the threads share that %s: give each a state of its own, as %s",
			f.Variable, where(Access{Position: accesses[1].Position}, r.File), cmp.Or(reentrantForms[f.Variable], "a reentrant form")+" takes")
	case c.between == betweenLanes:
		f.Kind, f.Message = Lanes, fmt.Sprintf("%s, %s later, and vector code runs both at once", story, count(c.distance, "iteration"))
	case c.between == betweenTasks:
		f.Message = story + ", while the task that did the first may still run"
	case first.under != nil && first.under == second.under && first.under.hasLoop():
		f.Message = story + " in different iterations, which may run at the same time"
	default:
		f.Message = story + " by different threads, with no barrier between the two and no lock in common"
	}
	known := r.add(&fault{Finding: f})
	// A value that passes from one to the other shows the harm best.
	if len(known.conflicts) > 0 && c.carriesValue() && !slices.ContainsFunc(known.conflicts, conflict.carriesValue) {
		known.Finding = f
	}
	if known.owner == nil {
		known.conflicts = append(known.conflicts, c)
	}
}

func (c conflict) carriesValue() bool { return c.sides[0].writes && !c.sides[1].writes }

var reentrantForms = map[string]string{
	"rand": "`rand_r`", "srand": "`rand_r`", "drand48": "`erand48`", "lrand48": "`nrand48`", "mrand48": "`jrand48`",
	"strtok": "`strtok_r`", "localtime": "`localtime_r`", "gmtime": "`gmtime_r`", "ctime": "`ctime_r`", "asctime": "`asctime_r`",
}

func isHiddenState(s side) bool { return s.Instr != nil && hiddenState(s.Instr) >= 0 }

func participle(writes bool) string { return map[bool]string{true: "written", false: "read"}[writes] }

func count(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// ownerOf returns the directive of a region whose clause names a variable, the likeliest first.
func (r *record) ownerOf(name string, likeliest *directive) *directive {
	candidates := []*directive{likeliest, r.directive}
	for inner := range r.inner {
		candidates = append(candidates, inner)
	}
	slices.SortFunc(candidates[2:], func(a, b *directive) int { return a.Compare(b.Place) })
	for _, d := range candidates {
		if d != nil && strings.HasSuffix(d.sharing(name).name, "private") {
			return d
		}
	}
	return r.directive
}

func (p *Program) noteUnset(r *record, read site, under *directive) {
	if read.Instr == nil {
		return
	}
	f, v := p.outermost(read.Function(), variableAt(read.Function(), read.address))
	owner, access := r.ownerOf(v.name, under), p.accessAt(read.Instr, false)
	message := fmt.Sprintf("`%s` is private, so each copy starts without a value, but it is read %s before it is written", v.name, where(access, r.File))
	if read.Block.Is(".omp.lastprivate.then") {
		// Each thread's copy gets a value unless the last iterations skip it, so the schedule decides what comes out.
		message = fmt.Sprintf("`%s` is lastprivate, but the last iterations do not assign to it, so it ends without a value", v.name)
	}
	r.add(&fault{Finding: Finding{UnsetCopy, v.name, []Access{access}, message}, owner: owner, function: f, copy: v})
}

func (p *Program) noteStale(r *record, d *directive, read site) {
	if read.Instr == nil {
		return
	}
	name := variableAt(read.Function(), read.address).name
	for _, start := range d.starts {
		body := bodyOf(start)
		for _, c := range assignedCopies(body) {
			if start.Function() != read.Function() || c.name != name || c.start != nil && !r.changed[siteKey(&p.unitOf(body).Unit, c.store, 0)] {
				continue
			}
			owner := d
			if d == r.directive {
				owner = r.ownerOf(name, d)
			}
			if how := p.howCopied(owner, name); how != "" {
				accesses := []Access{p.accessAt(c.store, true), p.accessAt(read.Instr, false)}
				message := fmt.Sprintf("`%s` is %s, so the value that it gets %s stays in a copy, and the read %s sees the old one",
					name, how, where(accesses[0], r.File), where(accesses[1], r.File))
				r.add(&fault{Finding: Finding{LostValue, name, accesses, message}, owner: owner, function: body, copy: variableAt(body, c.store.Address())})
			}
		}
	}
}

// howCopied says why a directive has copies of a variable, or returns "" if its author may well want to keep the original.
func (p *Program) howCopied(d *directive, name string) string {
	switch clause := d.sharing(name).name; {
	case d.is("task"):
		return map[bool]string{true: "firstprivate in a task by default"}[clause == ""]
	case clause == "private", clause == "firstprivate" && (d.hasLoop() || d.is("sections")):
		return clause
	case clause == "" && d.hasLoop() && p.loopHeader(d).Init.Has(0, name, "="):
		return "the loop's counter, and thus private"
	default:
		return ""
	}
}

func (p *Program) loopHeader(d *directive) source.For {
	file := p.file(d.File)
	_, t := DirectiveAt(file, d.Line)
	next, _ := file.TokenFrom(t.End())
	header, _ := file.Tokens[next:].For()
	return header
}

// loopsOf returns those in which a directive's copies are updated.
func loopsOf(d *directive) []*ir.Loop {
	if d.hasLoop() {
		return d.loops
	}
	var loops []*ir.Loop
	for _, start := range d.starts {
		for _, loop := range bodyOf(start).Body().Loops {
			if isDirectiveLoop(loop) {
				loops = append(loops, loop)
			}
		}
	}
	return loops
}

func (p *Program) checkReductions(r *record, d *directive) {
	for _, loop := range loopsOf(d) {
		f := loop.Header.Function
		for _, local := range f.Body().Instrs {
			name := copyName(local)
			c, v := d.sharing(name), variableAt(f, local.Value())
			if name == "" || c.name != "reduction" || !c.operator().isReduction() || !v.isScalar() || c.arguments.Has(0, "inscan") {
				continue
			}
			u := readUpdates(usageOf(f, v.id).within(loop))
			if in, problem := wrongUpdate(u, loop, c.operator(), v.kind.Kind == ir.Bool, d.hasLoop()); in != nil {
				access := p.accessAt(in, in.Op == ir.Store)
				message := fmt.Sprintf("the copies of `%s` are combined with `%s`, but %s the loop %s", name, c.operator(), where(access, r.File), problem)
				r.add(&fault{Finding: Finding{WrongOperator, name, []Access{access}, message}, owner: d, function: f, copy: v})
			}
		}
	}
}

func wrongUpdate(u *updates, loop *ir.Loop, clause operator, isBool, isLoopsOwn bool) (*ir.Instr, string) {
	isArithmetic := clause == "+" || clause == "*"
	for _, store := range u.stores {
		switch op := u.of[store]; {
		case !isLoopsOwn && !isArithmetic:
			// A region may well look for the largest of its threads' sums.
		case op == overwrites && isArithmetic && len(u.loads)+len(u.others) == 0 && store.Block.Dominates(loop.Latches[0]):
			return store, "overwrites it in every iteration"
		case fits(op, clause, isBool):
		case op == mixed:
			return store, "changes it with two operators, which no reduction can split"
		default:
			return store, "updates it with `" + string(op) + "`"
		}
	}
	if load := u.partialUse(); load != nil && isLoopsOwn && len(u.stores) > 0 {
		return load, "uses its running value, of which each thread has only its own part"
	}
	return nil, ""
}

// fillsNothing lists the methods of a vector or a string that cannot give it elements.
var fillsNothing = strings.Fields("operator[] at front back size length data c_str empty")

// checkContainers finds a private vector or string that is indexed but never filled.
func (p *Program) checkContainers(r *record, d *directive) {
	for _, start := range d.starts {
		f := bodyOf(start)
		for _, local := range f.Body().Instrs {
			name := copyName(local)
			if name == "" || d.sharing(name).name != "private" {
				continue
			}
			var use *ir.Instr
			u := usageOf(f, local.Name)
			if slices.ContainsFunc(u.others, func(call *ir.Instr) bool {
				if call.Direct() == nil {
					return true
				}
				class, method, _ := strings.Cut(strings.TrimPrefix(call.Direct().Signature().Name, "std::"), "::")
				if slices.Contains(fillsNothing, method) {
					use = cmp.Or(use, call)
				}
				return class != "vector" && class != "basic_string" ||
					!slices.Contains(fillsNothing, method) && (strings.TrimPrefix(method, "~") != class || len(call.Args) > 1)
			}) || use == nil {
				continue
			}
			access := p.accessAt(use, false)
			message := fmt.Sprintf("`%s` is private, so each copy starts empty, but it is used %s and never filled", name, where(access, r.File))
			r.add(&fault{Finding: Finding{UnsetCopy, name, []Access{access}, message}, owner: d, function: f, copy: variableAt(f, local.Value())})
		}
	}
}
