package profile

import "lathe/internal/engine/ir"

// afterGap marks the carrier of a dependency that was found after a pause in the carrier's current iteration.
const afterGap = 1 << 24

// workPerNanosecond turns the time of a pause into work, where no iterations were counted.
const workPerNanosecond = 4

// Gaps is what pauses in the recording did to a loop in one context.
type Gaps struct {
	// Skipped of its Iterations were not recorded at all, and Partial ones only in part.
	Skipped, Partial uint64
	// First counts those before the first pause.
	First uint64
	// streak is the most that were recorded whole, one after the other.
	streak uint64
}

// Whole counts the iterations that were recorded from start to end.
func (r *LoopRun) Whole() uint64 { return r.Iterations - min(r.Skipped+r.Partial, r.Iterations) }

// Witnessed is the most iterations of one entry that were recorded whole. It takes two to show what a loop carries.
func (r *LoopRun) Witnessed() uint64 {
	if r.Partial > 0 {
		return r.streak
	}
	return min(r.Longest, r.Whole())
}

// Scale is how many entries of the loop each recorded one stands for, since the code around it was skipped at times.
func (r *LoopRun) Scale() float64 { return r.Context.scaleIn(r.Loop.Parent) }

// scaleIn is Scale for the code in a loop of the context's function, or outside all for nil.
func (c *Context) scaleIn(innermost *ir.Loop) float64 {
	scale := c.scale
	for loop := innermost; loop != nil; loop = loop.Parent {
		if run := c.Loops[loop]; run != nil && run.Skipped > 0 {
			scale *= float64(run.Iterations) / float64(max(run.Iterations-min(run.Skipped, run.Iterations), 1))
		}
	}
	return scale
}

func scaled(count uint64, scale float64) uint64 {
	if scale == 1 {
		return count
	}
	return uint64(min(float64(count)*scale, 1<<60))
}

func (m *merger) addGaps(f [5]uint64) bool {
	m.HasGaps = true
	if run := m.loopRun(f[0]); run != nil {
		run.Skipped, run.Partial, run.First, run.streak = run.Skipped+f[1], run.Partial+f[2], max(run.First, f[3]), max(run.streak, f[4])
		return true
	}
	at := m.access(f[0])
	if at.Context != nil {
		at.Context.unseenWork += f[1] * workPerNanosecond
	}
	return at.Context != nil
}

// extrapolate counts the work of the whole run from the part that was recorded.
func (p *Profile) extrapolate() {
	setScales := func(growth func(*Context) float64) {
		for _, c := range p.Contexts {
			if c.scale = growth(c); c.Parent != nil {
				c.scale *= c.Parent.scaleIn(c.Call.Block.Loop)
			}
		}
	}
	setScales(func(*Context) float64 { return 1 })
	if p.countWork(); !p.HasGaps {
		return
	}
	growth := map[*Context]float64{}
	for _, c := range p.Contexts {
		growth[c] = 1 + float64(c.unseenWork)*c.scale/float64(max(c.Work, 1))
		c.Work, c.Cycle = 0, nil
		for _, run := range c.Loops {
			run.Work = 0
		}
	}
	p.Work = 0
	setScales(func(c *Context) float64 { return growth[c] })
	p.countWork()
}

// settleDoubts decides about the carried RAW dependencies that only followed a pause, in which the iteration may have
// written the value itself. One is dropped if whole iterations were seen, and there the same write fed the same read.
func (m *merger) settleDoubts() {
	type pair struct{ source, sink Access }
	carriers := map[pair][]*LoopRun{}
	for _, d := range m.Dependencies {
		if len(m.doubtful) > 0 && d.Type == RAW {
			carriers[pair{d.Source, d.Sink}] = append(carriers[pair{d.Source, d.Sink}], d.Carrier)
		}
	}
	for _, d := range m.doubtful {
		isFedWithin := false
		for _, carrier := range carriers[pair{d.Source, d.Sink}] {
			isFedWithin = isFedWithin || carrier == nil || carrier.isInside(d.Carrier)
		}
		if !isFedWithin || d.Carrier.Witnessed() < 2 {
			m.keep(d)
		}
	}
}

func (r *LoopRun) isInside(outer *LoopRun) bool {
	c, block := r.Context, r.Loop.Header
	for c != outer.Context && c.Parent != nil {
		c, block = c.Parent, c.Call.Block
	}
	return r != outer && c == outer.Context && outer.Loop.Contains(block)
}
