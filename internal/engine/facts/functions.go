package facts

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Function is one definition in the project, over all its template instances and calling contexts.
type Function struct {
	source.Span
	// Name is qualified, without parameters. Symbols are the instances' linker names.
	Name    string   `json:"name"`
	Symbols []string `json:"symbols"`
	// Signatures are the instances' demangled names; there is at least one.
	Signatures []string `json:"signatures"`
	// Calls is 0 for a function that did not run.
	Calls uint64 `json:"calls"`
	// Work includes callees, in the unit of analysis.Loop.Work.
	Work uint64 `json:"work"`
	// Recursive is set when the function was called while it was running.
	Recursive bool     `json:"recursive,omitempty"`
	Effects   []Effect `json:"effects,omitempty"`
	// IO is a call that did input or output, or "".
	IO string `json:"io,omitempty"`
	// Unprofiled lists the called functions that the project does not define, by name.
	Unprofiled []string `json:"unprofiled,omitempty"`
	// Opaque lists those of them whose effects lathe cannot tell, or that keep hidden state.
	Opaque []string `json:"opaque,omitempty"`
	// Unfollowed is set when the project's own code ran unrecorded under the function:
	// on another thread, or in a unit without hooks. It is also set past the analysis's budget.
	Unfollowed bool `json:"unfollowed,omitempty"`
	// HasGaps is set when recording was paused, so that some of its calls may not have been seen.
	HasGaps bool `json:"has_gaps,omitempty"`
}

// IsCalled reports whether a name given by a user denotes the function.
func (f *Function) IsCalled(name string) bool {
	compact := func(text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "(anonymous namespace)::", ""), " ", "")
	}
	wanted := strings.TrimPrefix(compact(name), "::")
	ends := func(full string) bool { return full == wanted || strings.HasSuffix(full, "::"+wanted) }
	if ends(compact(f.Name)) || slices.Contains(f.Symbols, name) {
		return true
	}
	for i, signature := range f.Signatures {
		if signature == f.Name { // C has no overloads, so any parameter list will do
			base, _, _ := strings.Cut(wanted, "(")
			return base == f.Name
		}
		// A template instance's signature begins with its result type.
		_, afterResult, _ := strings.Cut(signature, " ")
		for _, full := range []string{signature, afterResult, demangle.Filter(f.Symbols[i], demangle.NoParams)} {
			if ends(compact(full)) || ends(strings.TrimSuffix(compact(full), "const")) {
				return true
			}
		}
	}
	return false
}

// Pure reports whether the run showed the function to touch nothing but what it is given to read.
// known is false where the run cannot tell.
func (f *Function) Pure() (pure, known bool) {
	if f.IO != "" || slices.ContainsFunc(f.Effects, func(e Effect) bool { return e.Access == Write && !e.Static }) {
		return false, true
	}
	pure = f.Calls > 0 && !f.Unfollowed && !f.HasGaps && len(f.Opaque) == 0 &&
		!slices.ContainsFunc(f.Effects, func(e Effect) bool { return e.Access != Read || e.Kind != Parameter && !e.Constant })
	return pure, pure
}

type functionKey struct {
	Place
	name string
}

// functionSet gathers the facts of the project's functions.
type functionSet struct {
	*flow.Program
	byKey map[functionKey]*functionFacts
	of    map[*ir.Function]*functionFacts
}

type functionFacts struct {
	Function
	instances []*ir.Function
	effects   map[effectKey]*Effect
}

func findFunctions(p *flow.Program) *functionSet {
	s := &functionSet{p, map[functionKey]*functionFacts{}, map[*ir.Function]*functionFacts{}}
	for _, module := range p.Modules {
		for _, f := range module.Functions {
			if f.Defined && module.IsUser(f) {
				s.add(f)
			}
		}
	}
	for _, facts := range s.byKey {
		run := p.Function(facts.instances...)
		facts.Calls, facts.Work, facts.Recursive, facts.HasGaps = run.Calls, run.Work, run.Recursive, p.HasGaps
	}
	return s
}

func (s *functionSet) add(f *ir.Function) {
	first, last := s.Extent(f)
	key := functionKey{first, flow.DisplayName(f)}
	if first.Line == 0 { // made by the compiler, such as an initializer of globals
		return
	}
	if s.byKey[key] == nil {
		s.byKey[key] = &functionFacts{Function: Function{Span: source.Span{Position: source.Position{Place: first}}, Name: key.name}, effects: map[effectKey]*Effect{}}
	}
	facts := s.byKey[key]
	facts.EndLine, facts.instances, s.of[f] = max(facts.EndLine, last), append(facts.instances, f), facts
	if !slices.Contains(facts.Symbols, f.Name) {
		facts.Symbols, facts.Signatures = append(facts.Symbols, f.Name), append(facts.Signatures, signature(f))
	}
}

func signature(f *ir.Function) string {
	return strings.NewReplacer("(anonymous namespace)::", "", "__cxx11::", "").Replace(demangle.Filter(f.Name, demangle.NoClones))
}

func (s *functionSet) list() []Function {
	var list []Function
	for _, facts := range slices.SortedFunc(maps.Values(s.byKey), func(a, b *functionFacts) int {
		return cmp.Or(a.Place.Compare(b.Place), cmp.Compare(a.Name, b.Name))
	}) {
		for _, effect := range facts.effects {
			effect.finish()
			facts.Effects = append(facts.Effects, *effect)
		}
		slices.SortFunc(facts.Effects, compareEffects)
		slices.Sort(facts.Unprofiled)
		slices.Sort(facts.Opaque)
		list = append(list, facts.Function)
	}
	return list
}
