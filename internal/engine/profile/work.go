package profile

import (
	"slices"

	"lathe/internal/engine/ir"
)

// FunctionRun is what a function did over all its contexts.
type FunctionRun struct {
	// Work includes callees, and counts what lies under a recursive call once.
	Calls, Work uint64
	// Recursive is set when the function was called while it was running.
	Recursive bool
}

// Function adds up the contexts of some functions, such as the instances of a template.
func (p *Profile) Function(instances ...*ir.Function) (sum FunctionRun) {
	isOne := func(c *Context) bool { return slices.Contains(instances, c.Function) }
	for _, f := range instances {
		for _, c := range p.contextsOf[f] {
			sum.Calls, sum.Recursive = sum.Calls+c.Entries, sum.Recursive || c.Cycle != nil
			outer := c.Parent
			for outer != nil && !isOne(outer) {
				outer = outer.Parent
			}
			if outer == nil {
				sum.Work += c.Work
			}
		}
	}
	sum.Work = min(sum.Work, p.Work)
	return sum
}

// countWork fills in the work of contexts and loops. Contexts fold recursion, so it first counts the tree
// of contexts, and then adds to each part of a cycle what its recursive calls reach outside that part.
func (p *Profile) countWork() {
	p.contextsOf = map[*ir.Function][]*Context{}
	weights := map[weighed]uint64{}
	weigh := func(f *ir.Function, loop *ir.Loop) uint64 {
		if key := (weighed{f, loop}); weights[key] == 0 {
			weights[key] = weight(f, loop)
		}
		return weights[weighed{f, loop}]
	}
	// ticks are those of the runtime's clock, and returns the recursive calls that leave a context's subtree.
	ticks, returns := map[*Context]uint64{}, map[*Context]uint64{}
	for _, c := range slices.Backward(p.Contexts) {
		p.contextsOf[c.Function] = append(p.contextsOf[c.Function], c)
		c.Work += scaled(c.Entries*weigh(c.Function, nil), c.scale)
		for loop, run := range c.Loops {
			work := scaled(run.Iterations*weigh(c.Function, loop), run.Scale())
			c.Work, ticks[c] = c.Work+work, ticks[c]+run.Entries+run.Iterations
			c.chargeLoops(loop, work)
		}
		for _, run := range c.Calls {
			for _, head := range run.Callees {
				if head.Parent != c {
					ticks[c] += run.Entered / uint64(len(run.Callees))
					c.closeCycle(head, run.Entered/uint64(len(run.Callees)), returns)
				}
			}
		}
		if c.Parent == nil {
			p.Work += c.Work
			continue
		}
		c.Parent.Work, ticks[c.Parent] = c.Parent.Work+c.Work, ticks[c.Parent]+ticks[c]
		c.Parent.chargeLoops(c.Call.Block.Loop, c.Work)
	}
	for _, c := range p.Contexts {
		if c.Cycle == nil {
			continue
		}
		head := c.Cycle.Cycle // Cycles that overlap are one, and callers come first.
		c.Cycle = head
		for _, run := range c.Loops {
			run.Work += part(head.Work-run.Work, run.recursionTicks, ticks[head])
		}
		c.Work += part(head.Work-c.Work, returns[c], head.Entries)
	}
}

type weighed struct {
	function *ir.Function
	loop     *ir.Loop
}

func (c *Context) chargeLoops(innermost *ir.Loop, work uint64) {
	for loop := innermost; loop != nil; loop = loop.Parent {
		if run := c.Loops[loop]; run != nil {
			run.Work += work
		}
	}
}

// closeCycle notes calls from c to head, which is c or one of its callers.
func (c *Context) closeCycle(head *Context, calls uint64, returns map[*Context]uint64) {
	for member := c; member != nil; member = member.Parent {
		if member.Cycle == nil || head.isAbove(member.Cycle) {
			member.Cycle = head
		}
		if member == head {
			return
		}
		returns[member] += calls
	}
}

func (c *Context) isAbove(other *Context) bool {
	for other != nil && other != c {
		other = other.Parent
	}
	return other == c
}

func part(whole, some, all uint64) uint64 {
	return uint64(float64(whole) * min(1, float64(some)/float64(max(all, 1))))
}

// weight counts the instructions that an optimizer would leave of one iteration of a loop or,
// for nil, of one call of the function. Inner loops and callees are not included.
func weight(f *ir.Function, loop *ir.Loop) uint64 {
	count, blocks := uint64(1), f.Body().Blocks
	if loop != nil {
		blocks = loop.Blocks
	}
	for _, block := range blocks {
		if block.Loop != loop {
			continue
		}
		for _, in := range block.Instrs {
			if in.IsBinary() || (in.Op == ir.Load || in.Op == ir.Store) && !in.Address().IsRegister() ||
				in.Op == ir.Call && !in.IsMarker() {
				count++
			}
		}
	}
	return count
}
