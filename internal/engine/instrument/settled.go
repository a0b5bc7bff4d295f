package instrument

import (
	"fmt"
	"maps"
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
)

// A site settles once it has recorded every dependency that it can have, if no other site needs what it leaves in
// the shadow. The runtime then ignores it. That can be known of a local which no unknown code reaches, where all
// its lives take the same course. See runtime/settling.h.

const (
	// deepestCall is also in runtime/settling.h.
	deepestCall = 8
	mostUses    = 400
)

// use is an access to a local, in its own function or in a callee.
type use struct {
	// calls are the sites that lead from the local's function to the access.
	calls []int
	plan  *placedPlan
	site  int
	// from is the access, or the first of those calls.
	from            *ir.Instr
	writes, isFixed bool
}

// frame is a call that was given the address of a local. The local's own function has no call.
type frame struct {
	function *ir.Function
	call     *ir.Instr
	outer    *frame
	calls    []int
}

// tracer follows the address of one local.
type tracer struct {
	*rewriter
	uses    []use
	visited int
}

// findSettlingSites goes through the locals of a function, and marks the plans of its callees too.
func (r *rewriter) findSettlingSites(f *ir.Function) {
	heads, sites := map[string][]int{}, map[string][]int{}
	for index, site := range r.planOf(f).Sites {
		if site.Kind != probe.Local {
			continue
		}
		uses, loop := r.settledUses(f, index, site)
		for _, u := range uses {
			head := append([]int{loop, len(u.calls)}, u.calls...)
			name := fmt.Sprint(head)
			heads[name], sites[name] = head, append(sites[name], u.site)
			u.plan.maySettle[u.site] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(heads)) {
		members, plan := slices.Compact(slices.Sorted(slices.Values(sites[name]))), r.planOf(f)
		plan.settling = append(append(append(plan.settling, len(members)), heads[name]...), members...)
	}
}

// settledUses returns those of a local's uses that settle: each with its first run, or all with a loop's site.
func (r *rewriter) settledUses(f *ir.Function, index int, local probe.Site) (uses []use, loopSite int) {
	births, t := birthPlaces(f.Body(), local), &tracer{rewriter: r}
	if len(births) != 1 || local.Instr != nil && len(local.Instr.Args) > 0 || !t.follow(local.Address, &frame{function: f}, true) {
		return nil, 0
	}
	// Code that is straight runs whole in each life, before any other.
	straight := r.straightFrom(births[0])
	var later []use
	for _, u := range t.uses {
		if !straight.holds[u.from] {
			later = append(later, u)
		} else if !u.isFixed {
			return nil, 0
		}
	}
	switch all := append(t.uses, use{plan: r.planOf(f), site: index}); {
	case len(later) == 0:
		return all, 0
	case !slices.ContainsFunc(later, func(u use) bool { return u.writes }):
		// A read that runs for the first time in a later life needs the writes of that life.
		return slices.DeleteFunc(t.uses, func(u use) bool { return u.writes || !u.isFixed }), 0
	default:
		if loopSite = r.loopThatRepeats(later, straight.last); loopSite == 0 {
			return nil, 0
		}
		return all, loopSite
	}
}

// loopThatRepeats returns the site of the loop that a jump enters, if each of its iterations makes all the uses. Else it returns 0.
func (r *rewriter) loopThatRepeats(uses []use, jump *ir.Instr) int {
	if jump == nil || jump.Op != ir.Br || len(jump.Targets) != 1 || slices.ContainsFunc(jump.Function().Body().Instrs, isSetjmp) {
		return 0
	}
	loop := jump.Targets[0].Loop
	if loop == nil || loop.Contains(jump.Block) || slices.ContainsFunc(uses, func(u use) bool {
		return !u.isFixed || u.from.Block.Loop != loop || !r.shapeOfInstr(u.from).isStraight || !runsInEachIteration(u.from.Block, loop)
	}) {
		return 0
	}
	return max(0, slices.IndexFunc(r.planOf(jump.Function()).Sites, func(site probe.Site) bool { return site.Loop == loop }))
}

// follow collects the uses of an address, and reports false if it may go where they cannot be seen.
func (t *tracer) follow(address ir.Value, at *frame, isFixed bool) bool {
	for _, user := range t.usersOf(at.function, address) {
		if t.visited++; t.visited > mostUses || !t.followInto(user, address, at, isFixed) {
			return false
		}
	}
	return true
}

func (t *tracer) followInto(user *ir.Instr, address ir.Value, at *frame, isFixed bool) bool {
	switch {
	case user.IsMarker() || user.Op == ir.ICmp:
		return true
	case user.Op == ir.GEP:
		return t.follow(user.Value(), at, isFixed && !slices.ContainsFunc(user.Args[1:], func(index ir.Value) bool { return !index.IsInt }))
	case user.Op == ir.Store && user.Args[0].Text == address.Text:
		holder := user.Address()
		return holder.IsRegister() && len(holder.Instr.Stores()) == 1 && !slices.ContainsFunc(holder.Instr.Users, func(load *ir.Instr) bool {
			return load.Op == ir.Load && !t.follow(load.Value(), at, isFixed)
		})
	case user.Op == ir.Load || user.Op == ir.Store:
		return t.note(user, address, at, isFixed)
	case user.CallsIntrinsic("llvm.memcpy") || user.CallsIntrinsic("llvm.memset"):
		return t.note(user, address, at, isFixed && user.Args[2].IsInt)
	case user.Op == ir.Ret:
		// Clang gives a function one ret, so the result is no other address.
		return at.call != nil && t.follow(at.call.Value(), at.outer, isFixed)
	case user.Op == ir.Call:
		return t.followCall(user, address, at, isFixed)
	default:
		return false
	}
}

func (t *tracer) followCall(call *ir.Instr, address ir.Value, at *frame, isFixed bool) bool {
	if callee := t.knownCallee(call); callee == nil || len(at.calls) == deepestCall || !t.shapeOf(callee).isClosed {
		return false
	}
	plan := t.planOf(at.function)
	site := plan.at[call][slices.IndexFunc(plan.at[call], func(index int) bool { return plan.Sites[index].Kind == probe.Call })]
	inner := &frame{call.Direct(), call, at, append(slices.Clip(at.calls), site)}
	for i, param := range inner.function.Params {
		if call.Args[i].Text == address.Text && param.ByValue == nil && !t.follow(ir.Value{Text: param.Name, Param: param}, inner, isFixed) {
			return false
		}
	}
	return len(call.Copies) == 0 || t.note(call, address, at, isFixed)
}

// note adds what an instruction does at an address.
func (t *tracer) note(in *ir.Instr, address ir.Value, at *frame, isFixed bool) bool {
	from := in
	for outer := at; outer.call != nil; outer = outer.outer {
		from = outer.call
	}
	plan := t.planOf(at.function)
	for _, index := range plan.at[in] {
		if site := plan.Sites[index]; site.Address.Text == address.Text && site.Kind != probe.Local {
			t.uses = append(t.uses, use{at.calls, plan, index, from, site.Writes(), isFixed})
		}
	}
	return !in.Atomic && !in.Volatile
}

func (r *rewriter) usersOf(f *ir.Function, v ir.Value) []*ir.Instr {
	if v.Instr != nil {
		return v.Instr.Users
	}
	plan := r.planOf(f)
	if plan.paramUsers == nil {
		plan.paramUsers = map[*ir.Param][]*ir.Instr{}
		for _, in := range f.Body().Instrs {
			for _, arg := range append(slices.Clip(in.Args), in.Callee) {
				if arg.Param != nil {
					plan.paramUsers[arg.Param] = append(plan.paramUsers[arg.Param], in)
				}
			}
		}
	}
	return plan.paramUsers[v.Param]
}
