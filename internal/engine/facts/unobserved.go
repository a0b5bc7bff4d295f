package facts

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// addUnobservedGlobals adds the globals that a function or its callees name on paths that did not run.
func (s *functionSet) addUnobservedGlobals(facts *functionFacts) {
	observed := map[effectKey]bool{}
	for key, effect := range facts.effects {
		for _, datum := range effect.Data {
			observed[effectKey{key.access, key.kind, datum.Name}] = true
		}
	}
	for _, instance := range facts.instances {
		f := s.Of(instance)
		for access, origins := range map[Access]flow.Origins{Read: f.Reads, Write: f.Writes} {
			for _, o := range origins {
				if o.Global == nil || o.Depth > 0 || !s.IsProjectGlobal(o.Global) {
					continue
				}
				_, datum := describe(f, o)
				key := effectKey{access, Global, datum.Name}
				if observed[key] || facts.effects[key] != nil {
					continue
				}
				effect := facts.effect(key)
				effect.Static, effect.Data = true, []Datum{datum}
				effect.addSite(s.findMention(f, access, o.Root))
			}
		}
	}
}

// findMention follows calls down to a line of the project that reads or writes a global.
func (s *functionSet) findMention(f *flow.Function, access Access, global flow.Root) Site {
	touches := func(reads, writes flow.Origins) bool {
		return access == Read && reads.Includes(global) || access == Write && writes.Includes(global)
	}
	site := Site{Place: s.PlaceOf(f.Function, f.Location())}
	for seen := map[*ir.Function]bool{}; ; {
		seen[f.Function] = true
		at := slices.IndexFunc(f.Body().Instrs, func(in *ir.Instr) bool { return touches(f.Touches(in)) })
		if at < 0 {
			return site
		}
		in := f.Body().Instrs[at]
		if site.Place = lineOf(s.Program, in); in.Op != ir.Call {
			return site
		}
		callees := s.Target(in).Functions
		next := slices.IndexFunc(callees, func(callee *ir.Function) bool {
			return !seen[callee] && s.IsUser(callee) && touches(s.Of(callee).Reads, s.Of(callee).Writes)
		})
		if next < 0 {
			return site
		}
		f, site.Via = s.Of(callees[next]), append(site.Via, signature(callees[next]))
	}
}
