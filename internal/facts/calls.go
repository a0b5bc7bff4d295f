package facts

import (
	"cmp"
	"strings"

	"lathe/internal/flow"
	"lathe/internal/ir"
	"lathe/internal/libmodel"
	"lathe/internal/profile"
)

// traceCalls notes the calls of one context that went to code without hooks.
func (t tracer) traceCalls(c *profile.Context) {
	if t.OnOtherThreads[c.Function] {
		t.above(c, func(facts *functionFacts) { facts.Unfollowed = true })
	}
	for _, call := range callsOf(c) {
		target := t.Target(call)
		if target.Model == nil && !target.Unknown {
			continue
		}
		name := cmp.Or(flow.CalleeName(call), "(a function pointer)")
		user, shown, arguments := userView(t.Program, c, call, argumentsOf(t.Of(c.Function), call))
		doesIO := target.Model.Has(libmodel.IO) && (user == nil || !isStringStream(t.Of(user.Function), arguments))
		isOpaque := target.Unknown || target.Model.Has(libmodel.State|libmodel.OpenMP) || target.Model.Has(libmodel.IO) && !doesIO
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
		for _, o := range arguments {
			if target.Unknown && user != nil && !o.IsUnknown() && (o.Global == nil || t.IsProjectGlobal(o.Global) && !o.Global.Constant) {
				e := event{access: Unknown, name: t.Of(user.Function).NameOf(o), at: lineOf(t.Program, shown)}
				t.trace(e, step{context: user, origins: flow.Origins{o}})
			}
		}
	}
}

func argumentsOf(f *flow.Function, call *ir.Instr) (origins flow.Origins) {
	for _, arg := range call.Args {
		origins = append(origins, f.Origins(arg)...)
	}
	return origins
}

func isStringStream(f *flow.Function, arguments flow.Origins) bool {
	if len(arguments) == 0 {
		return false
	}
	v, t := f.SourceVariable(arguments[0].Root)
	return v != nil && strings.Contains(t.Name, "stringstream")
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
