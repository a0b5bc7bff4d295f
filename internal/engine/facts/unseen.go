package facts

import (
	"cmp"
	"maps"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// unseenWrite is a call that ran, and that may have written memory without the run showing it.
type unseenWrite struct {
	context *profile.Context
	call    *ir.Instr
}

// object is a variable or an allocation, in the calling context that has it. A global has no context.
type object struct {
	context *profile.Context
	root    flow.Root
}

// objectsOf follows memory up through the callers, to all that it may be part of.
func objectsOf(p *flow.Program, c *profile.Context, memory flow.Origins) (objects []object) {
	for ; len(memory) > 0; c = c.Parent {
		for _, o := range memory {
			if o.Instr != nil {
				objects = appendNew(objects, object{c, o.Root})
			} else if o.Global != nil && p.IsProjectGlobal(o.Global) {
				objects = appendNew(objects, object{nil, o.Root})
			}
		}
		if c.Parent == nil {
			break
		}
		memory = p.Of(c.Parent.Function).Lift(c.Call, slices.DeleteFunc(slices.Clone(memory), func(o flow.Origin) bool { return o.Param == nil && o.Instr == nil }))
	}
	return objects
}

// findUnseenWrites also returns the calls into the project's units without hooks, which may write any shared global.
func findUnseenWrites(p *flow.Program) (byObject map[object][]unseenWrite, intoProject []unseenWrite) {
	byObject = map[object][]unseenWrite{}
	for _, c := range p.Contexts {
		for _, call := range callsOf(c) {
			target := p.Target(call)
			if target.Model == nil && !target.Unknown || isCovered(p, c) {
				continue
			}
			for _, written := range objectsOf(p, c, p.Of(c.Function).UnseenWrites(call)) {
				byObject[written] = append(byObject[written], unseenWrite{c, call})
			}
			if target.Unknown && len(p.Uninstrumented) > 0 {
				intoProject = append(intoProject, unseenWrite{c, call})
			}
		}
	}
	return byObject, intoProject
}

// addUnseenWrites adds a possible dependency from each such call to the reads that may follow it.
func (s dependencySet) addUnseenWrites() {
	byObject, intoProject := findUnseenWrites(s.Program)
	if len(byObject)+len(intoProject) == 0 {
		return
	}
	done := map[profile.Access]bool{}
	for _, d := range s.Dependencies {
		if d.Type != profile.RAW || done[d.Sink] {
			continue
		}
		done[d.Sink] = true
		writes := map[unseenWrite]bool{}
		for _, read := range objectsOf(s.Program, d.Sink.Context, s.Of(d.Sink.Context.Function).Place(d.Sink.Site)) {
			for _, write := range byObject[read] {
				writes[write] = true
			}
			for _, write := range intoProject {
				writes[write] = writes[write] || read.root.Global != nil && !read.root.Global.Internal
			}
		}
		maps.DeleteFunc(writes, func(write unseenWrite, meets bool) bool {
			return !meets || !mayPrecede(write.context, write.call, d.Sink)
		})
		for write := range writes {
			s.addPossible(write, locate(s.Program, d.Sink))
		}
	}
}

func (s dependencySet) addPossible(write unseenWrite, sink located) {
	user, shown, _ := userView(s.Program, write.context, write.call, nil)
	if user == nil || sink.context == nil || sink.name == (flow.Name{}) || shown == sink.in {
		return
	}
	key := dependencyKey{profile.RAW, sink.name, lineOf(s.Program, shown), lineOf(s.Program, sink.in)}
	if known := s.found[key]; known == nil || !known.Observed {
		d, name := s.add(key, nil), cmp.Or(flow.CalleeName(shown), "(a function pointer)")
		d.UnknownCall = min(cmp.Or(d.UnknownCall, name), name)
	}
}

// mayPrecede compares the calls that lead to an instruction and to an access, in the functions that both are under.
func mayPrecede(context *profile.Context, earlier *ir.Instr, later profile.Access) bool {
	ways := map[*profile.Context]*ir.Instr{}
	for c, in := context, earlier; c != nil; c, in = c.Parent, c.Call {
		ways[c] = in
	}
	met := false
	for c, in := later.Context, later.Instr; c != nil; c, in = c.Parent, c.Call {
		if first := ways[c]; first != nil {
			// A loop in any caller brings both round again.
			if met = true; c.Recursive || first.Reaches(in) {
				return true
			}
		}
	}
	return !met
}
