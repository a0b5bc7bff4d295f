package facts

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
)

// traceCalls notes the calls of one context that went to code without hooks.
func (t tracer) traceCalls(c *profile.Context) {
	if t.OnOtherThreads[c.Function] {
		t.above(c, func(facts *functionFacts) { facts.Unfollowed = true })
	}
	for _, call := range callsOf(c) {
		if target := t.Target(call); target.Model != nil || target.Unknown {
			t.traceCall(c, call, target)
		}
	}
}

func (t tracer) traceCall(c *profile.Context, call *ir.Instr, target flow.Target) {
	f, name := t.Of(c.Function), cmp.Or(flow.CalleeName(call), "(a function pointer)")
	user, shown, _ := userView(t.Program, c, call, nil)
	stream, usesStream := f.Stream(call)
	doesIO := target.Model.Has(libmodel.IO) || usesStream && mayBeFile(t.Program, c, stream)
	isOpaque := target.Unknown || target.Model.Has(libmodel.State|libmodel.OpenMP) && !target.Model.Has(libmodel.Registers)
	isListed := isOpaque || doesIO || user == c && !strings.HasPrefix(name, "__")
	t.above(c, func(facts *functionFacts) {
		if doesIO {
			facts.IO = cmp.Or(facts.IO, name)
		}
		if isListed {
			facts.Unprofiled = appendNew(facts.Unprofiled, name)
		}
		if isOpaque {
			facts.Opaque = appendNew(facts.Opaque, name)
		}
		facts.Unfollowed = facts.Unfollowed || target.Unknown && (len(t.Uninstrumented) > 0 || len(t.OnOtherThreads) > 0)
	})
	if user == nil {
		return
	}
	note := func(access Access, memory flow.Origins) {
		_, _, memory = userView(t.Program, c, call, memory)
		for _, o := range memory {
			if !o.IsUnknown() && (o.Global == nil || t.IsProjectGlobal(o.Global) && !o.Global.Constant) {
				e := event{access: access, name: t.Of(user.Function).NameOf(o), at: lineOf(t.Program, shown)}
				t.trace(e, step{context: user, origins: flow.Origins{o}})
			}
		}
	}
	if target.Unknown {
		note(Unknown, argumentsOf(f, call))
	}
	if target.Model.Has(libmodel.Environment) {
		note(Read, flow.Origins{{Root: flow.Root{Environment: true}}})
	}
	for _, site := range probe.Accesses(call) {
		switch isStream := f.IsStreamArgument(site); {
		case !site.IsUnseen(), isStream && doesIO:
		case !site.Writes():
			note(Read, f.Place(&site))
		case isStream:
			note(Write, stream)
		case !doesIO || slices.ContainsFunc(target.Model.Retains, func(arg int) bool { return call.Args[arg].Text == site.Address.Text }):
			note(Unknown, f.Place(&site))
		}
	}
}

// mayBeFile follows a stream up the calls that passed it, and reports whether it is anything but a string stream.
func mayBeFile(p *flow.Program, c *profile.Context, stream flow.Origins) bool {
	for ; !p.Of(c.Function).MayBeFile(stream) && c.Parent != nil; c = c.Parent {
		stream = p.Of(c.Parent.Function).Lift(c.Call, stream)
	}
	return p.Of(c.Function).MayBeFile(stream)
}

// isCovered reports whether a context is the standard library's, under a call for which a model speaks.
func isCovered(p *flow.Program, c *profile.Context) bool {
	for ; c.Parent != nil && p.IsStandard(c.Function); c = c.Parent {
		if p.Target(c.Call).Model != nil {
			return true
		}
	}
	return false
}

func argumentsOf(f *flow.Function, call *ir.Instr) (origins flow.Origins) {
	for _, arg := range call.Args {
		origins = append(origins, f.Origins(arg)...)
	}
	return origins
}

// above visits the project's functions that were active when a context was.
func (t tracer) above(start *profile.Context, visit func(*functionFacts)) {
	seen := map[*profile.Context]bool{start: true}
	for pending := []*profile.Context{start}; len(pending) > 0; pending = pending[1:] {
		if facts := t.of[pending[0].Function]; facts != nil {
			visit(facts)
		}
		for _, from := range t.callers[pending[0]] {
			if !seen[from.context] {
				seen[from.context], pending = true, append(pending, from.context)
			}
		}
	}
}
