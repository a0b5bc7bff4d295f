package instrument

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/ssa"
)

// placedPlan is a function's plan, with the place of each site.
type placedPlan struct {
	*probe.Plan
	// at holds the sites of each instruction, in the order in which they happen.
	at map[*ir.Instr][]int
	// settling is the function's list of runtime/settling.h. maySettle has its sites that are in any function's list.
	settling  []int
	maySettle map[int]bool
	// These are nil until usersOf and registersOf need them.
	paramUsers map[*ir.Param][]*ir.Instr
	registers  *ssa.Function
}

func (r *rewriter) planOf(f *ir.Function) *placedPlan {
	if plan := r.plans[f]; plan != nil {
		return plan
	}
	plan := &placedPlan{Plan: probe.New(f, r.unit.Owns(f.Location().File)), at: map[*ir.Instr][]int{}, maySettle: map[int]bool{}}
	r.plans[f] = plan
	for index, site := range plan.Sites {
		if site.Kind == probe.Local {
			for _, in := range birthPlaces(f.Body(), site) {
				plan.at[in] = append(plan.at[in], index)
			}
		}
	}
	for _, isNext := range []func(probe.Site) bool{comesBefore, func(s probe.Site) bool { return s.Kind == probe.Call }, comesAfter} {
		for index, site := range plan.Sites {
			if isNext(site) {
				plan.at[site.Instr] = append(plan.at[site.Instr], index)
			}
		}
	}
	return plan
}

// birthPlaces returns the instructions before which a local begins a new life.
func birthPlaces(body *ir.Body, site probe.Site) []*ir.Instr {
	alloca := site.Instr
	if alloca == nil {
		return []*ir.Instr{pastAllocas(body, 0)}
	}
	if starts := alloca.LifetimeStarts(); len(starts) > 0 {
		var places []*ir.Instr
		for _, start := range starts {
			places = append(places, body.Instrs[start.Index+1])
		}
		return places
	}
	places := []*ir.Instr{pastAllocas(body, alloca.Index)}
	if loop := alloca.Home().Loop; loop != nil && !loop.Contains(alloca.Block) {
		first := slices.IndexFunc(loop.Header.Instrs, func(in *ir.Instr) bool { return in.Op != ir.Phi })
		places = append(places, loop.Header.Instrs[first])
	}
	return places
}

// pastAllocas returns the first instruction from an index on that is no alloca. A hook that
// is inlined among a function's allocas would split their block, and make the frame's size dynamic.
func pastAllocas(body *ir.Body, index int) *ir.Instr {
	for body.Instrs[index].Op == ir.Alloca {
		index++
	}
	return body.Instrs[index]
}

func comesBefore(site probe.Site) bool {
	return site.Kind > probe.Call && !site.IsBirth() && !comesAfter(site)
}

// comesAfter reports whether a site's size or effect is known only once its call returns.
func comesAfter(site probe.Site) bool {
	return site.Kind == probe.Allocate || site.Size.Measure == libmodel.UpToResult ||
		site.Instr != nil && site.Address.Instr == site.Instr && site.Kind != probe.Local || site.Kind == probe.Write && site.Instr.Op == ir.Call
}

// grainOf guesses the size at which a local will be accessed, or returns 0.
func grainOf(local probe.Site) int64 {
	if local.Instr == nil {
		return 0
	}
	return min(local.Instr.Elem.Align, 8)
}
