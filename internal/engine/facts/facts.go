// Package facts indexes a profile for queries: every data dependency, and every function's
// side effects. An Index is plain data, built once per analysis and stored as JSON.
package facts

import (
	"context"
	"math"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// Place is a line of one of the project's files.
type Place = flow.Place

// Index holds the facts of one analysis.
type Index struct {
	// Functions are the project's own, by file and line.
	Functions []Function `json:"functions"`
	// Dependencies are ordered by sink, source, name and type.
	Dependencies []Dependency `json:"dependencies"`
}

// Build indexes a program and its profile.
func Build(ctx context.Context, p *flow.Program) (*Index, error) {
	functions := findFunctions(p)
	var dependencies []Dependency
	// The work is linear in the profile, but for following effects up the calls, which has a budget for each.
	if !p.Within(math.MaxInt, func() {
		functions.addEffects()
		dependencies = findDependencies(p)
	}) || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &Index{functions.list(), dependencies}, nil
}

// userView climbs from an instruction to the innermost one on its way that is the project's own,
// and restates origins for that function. The context is nil if there is none.
func userView(p *flow.Program, c *profile.Context, in *ir.Instr, origins flow.Origins) (*profile.Context, *ir.Instr, flow.Origins) {
	for c != nil && !p.IsUser(c.Function) {
		if c.Parent != nil {
			origins = p.Of(c.Parent.Function).Lift(c.Call, origins)
		}
		c, in = c.Parent, c.Call
	}
	return c, in, origins
}

// lineOf falls back on the function's first line, where the compiler copies its parameters.
func lineOf(p *flow.Program, in *ir.Instr) Place {
	if at := p.Line(in); at.Line != 0 {
		return at
	}
	return p.PlaceOf(in.Function(), in.Function().Location())
}

// located is an access as the user sees it.
type located struct {
	context *profile.Context
	in      *ir.Instr
	origins flow.Origins
	name    flow.Name
}

// locate names an access at the project's line that makes it. The context is nil if there is none.
func locate(p *flow.Program, access profile.Access) located {
	var l located
	own := p.Of(access.Context.Function)
	l.context, l.in, l.origins = userView(p, access.Context, access.Instr, own.Place(access.Site))
	if l.context == nil || len(l.origins) == 0 {
		return l
	}
	f := p.Of(l.context.Function)
	if l.context == access.Context {
		l.name, _ = f.Spelled(access.Address)
	} else {
		// Of a library call's arguments, the one that leads to the memory.
		for _, arg := range l.in.Args {
			if reached := f.Origins(arg); l.name == (flow.Name{}) && len(l.origins) > 1 && (sharesRoot(reached, l.origins) || sharesRoot(f.Behind(reached), l.origins)) {
				l.name, _ = f.Spelled(arg)
			}
		}
	}
	for i := 0; l.name == (flow.Name{}) && i < len(l.origins); i++ {
		l.name = f.NameOf(l.origins[i])
	}
	return l
}

func sharesRoot(a, b flow.Origins) bool {
	for _, x := range a {
		for _, y := range b {
			if x.Root == y.Root {
				return true
			}
		}
	}
	return false
}
