package facts

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
)

// event is an access, or a call of code without hooks, on its way up through the calling contexts.
type event struct {
	access Access
	name   flow.Name
	at     Place
	// olderThan holds the contexts for which the run showed the memory to be older than the call.
	olderThan map[*profile.Context]bool
	constant  bool
}

// step is an event as one context sees it.
type step struct {
	context *profile.Context
	origins flow.Origins
	via     []string
}

type caller struct {
	context *profile.Context
	call    *ir.Instr
}

// tracer attributes events to the functions above them.
type tracer struct {
	*functionSet
	// callers includes the calls that recursion folded into a context.
	callers    map[*profile.Context][]caller
	signatures map[*ir.Function]string
	numbers    map[flow.Origin]uint64
	owners     map[flow.Root]ownership
}

func (s *functionSet) addEffects() {
	t := tracer{s, map[*profile.Context][]caller{}, map[*ir.Function]string{}, map[flow.Origin]uint64{}, map[flow.Root]ownership{}}
	for _, c := range s.Contexts {
		for _, call := range callsOf(c) {
			for _, callee := range c.Calls[call].Callees {
				t.callers[callee] = append(t.callers[callee], caller{c, call})
			}
		}
	}
	accesses, olderThan := s.ages()
	for _, traced := range t.events(accesses, olderThan) {
		t.trace(traced.event, traced.step)
	}
	for _, c := range s.Contexts {
		if !isCovered(s.Program, c) {
			t.traceCalls(c)
		}
		t.traceConstants(c)
	}
	for _, facts := range s.byKey {
		s.addUnobservedGlobals(facts)
	}
}

func callsOf(c *profile.Context) []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(c.Function.Body().Instrs), func(in *ir.Instr) bool { return c.Calls[in] == nil })
}

// ages lists the accesses that ran, each with the contexts that began after the memory was last written or born.
func (s *functionSet) ages() ([]profile.Access, map[profile.Access]map[*profile.Context]bool) {
	var accesses []profile.Access
	olderThan := map[profile.Access]map[*profile.Context]bool{}
	for _, d := range s.Dependencies {
		if olderThan[d.Sink] == nil {
			accesses, olderThan[d.Sink] = append(accesses, d.Sink), map[*profile.Context]bool{}
		}
		if d.Type == profile.WAR {
			continue
		}
		// The contexts that were already active at the source's time.
		active := d.Source.Context
		if d.Carrier != nil {
			active = d.Carrier.Context
		} else if d.Recursion != nil {
			active = d.Recursion.Parent
		}
		for c := d.Sink.Context; c != nil && !isAncestor(c, active); c = c.Parent {
			olderThan[d.Sink][c] = true
		}
	}
	return accesses, olderThan
}

func isAncestor(outer, c *profile.Context) bool {
	for c != nil && c != outer {
		c = c.Parent
	}
	return c != nil
}

type locatedEvent struct {
	event
	step
}

// events merges the accesses that one line makes to the same memory, as a call into a container does.
func (t tracer) events(accesses []profile.Access, olderThan map[profile.Access]map[*profile.Context]bool) []locatedEvent {
	type eventKey struct {
		visit
		access Access
		name   flow.Name
		at     Place
	}
	var events []locatedEvent
	known := map[eventKey]event{}
	for _, access := range accesses {
		l := locate(t.Program, access)
		if l.context == nil || setsVirtualTable(access.Instr) || isCovered(t.Program, access.Context) {
			continue
		}
		e := event{access: Read, name: l.name, at: lineOf(t.Program, l.in), olderThan: olderThan[access]}
		if access.Writes() {
			e.access = Write
		}
		origins := t.withCoveredMembers(l, t.usersPart(l.origins, l.context != access.Context), access.Instr)
		key := eventKey{t.visitOf(l.context, origins), e.access, e.name, e.at}
		if twin, ok := known[key]; ok {
			maps.Copy(twin.olderThan, e.olderThan)
		} else {
			known[key], events = e, append(events, locatedEvent{e, step{context: l.context, origins: origins}})
		}
	}
	return events
}

// usersPart drops what is the library's own business: its streams and guards, and errno where it saves and restores it.
func (t tracer) usersPart(origins flow.Origins, inLibrary bool) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		if o.Global == nil {
			return o.Errno && inLibrary
		}
		return t.IsPrivateData(o.Global) ||
			(inLibrary || strings.HasPrefix(o.Global.Name, "_ZSt")) && !t.IsProjectGlobal(o.Global)
	})
}

// visit is a context with a set of origins, in a form that can be compared.
type visit struct {
	context *profile.Context
	origins string
}

func (t tracer) visitOf(c *profile.Context, origins flow.Origins) visit {
	var numbers []byte
	for _, o := range origins {
		if t.numbers[o] == 0 {
			t.numbers[o] = uint64(len(t.numbers) + 1)
		}
		numbers = binary.AppendUvarint(numbers, t.numbers[o])
	}
	return visit{c, string(numbers)}
}

func setsVirtualTable(in *ir.Instr) bool {
	return in.Op == ir.Store && in.Args[0].Global != nil && strings.HasPrefix(in.Args[0].Global.Name, "_ZTV")
}

// traceConstants adds the reads of the project's constant tables. They have no hooks, so the code speaks for them.
func (t tracer) traceConstants(c *profile.Context) {
	if !t.IsUser(c.Function) {
		return
	}
	for _, in := range c.Function.Body().Instrs {
		for _, site := range probe.Accesses(in) {
			if g := site.Address.Base().Global; g != nil && g.Constant && t.IsProjectGlobal(t.Definition(g)) {
				o := flow.Origin{Root: flow.Root{Global: t.Definition(g)}}
				e := event{access: Read, name: flow.Name{Variable: o.Global.Variable().Name}, at: lineOf(t.Program, in), constant: true}
				t.trace(e, step{context: c, origins: flow.Origins{o}})
			}
		}
	}
}

// withCoveredMembers widens a copy or fill of this to all the members in its range.
func (t tracer) withCoveredMembers(l located, origins flow.Origins, in *ir.Instr) flow.Origins {
	if !in.CallsIntrinsic("llvm.memcpy") && !in.CallsIntrinsic("llvm.memset") || len(origins) != 1 || origins[0].Depth != 0 {
		return origins
	}
	size := in.Args[2].Int
	if v, record := t.Of(l.context.Function).SourceVariable(origins[0].Root); v != nil && v.Name == "this" {
		for _, member := range record.Members() {
			if member.Offset > origins[0].Offset && member.Offset < origins[0].Offset+size {
				origins = append(origins, flow.Origin{Root: origins[0].Root, Offset: member.Offset})
			}
		}
	}
	return origins
}

// trace records an event for each function in which its memory outlives the call, nearest first.
// If that takes too long, the functions above it are marked as not followed.
func (t tracer) trace(e event, first step) {
	if t.Spend(1); !t.Within(t.Budget/eventsPerBudget, func() { t.follow(e, first) }) {
		t.above(first.context, func(facts *functionFacts) { facts.Unfollowed = true })
	}
}

const eventsPerBudget = 100

func (t tracer) follow(e event, first step) {
	seen := map[visit]bool{}
	for pending := []step{first}; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		t.Spend(1 + len(s.origins) + len(s.via))
		f := t.Of(s.context.Function)
		if !e.constant {
			s.origins = plausible(f, s.origins, e.access)
		}
		outliving := t.outliving(f, s.origins)
		key := t.visitOf(s.context, outliving)
		if seen[key] || len(s.origins) == 0 {
			continue
		}
		seen[key] = true
		via := s.via
		if facts := t.of[f.Function]; facts != nil {
			// Where the pointer may also be to a local, the run decides.
			isCertain := len(outliving) == len(s.origins) && !outliving.Includes(flow.Root{})
			if isCertain || e.olderThan[s.context] {
				t.record(facts, f, e, outliving, via)
			}
			via = slices.Concat([]string{t.signature(f.Function)}, via)
		}
		for _, from := range t.callers[s.context] {
			lifted := t.Of(from.context.Function).Lift(from.call, outliving)
			pending = append(pending, step{from.context, lifted, via})
		}
	}
}

func (t tracer) signature(f *ir.Function) string {
	if t.signatures[f] == "" {
		t.signatures[f] = signature(f)
	}
	return t.signatures[f]
}

func (t tracer) record(facts *functionFacts, f *flow.Function, e event, origins flow.Origins, via []string) {
	var reached flow.Origins
	for _, o := range origins {
		owners := flow.Origins{o}
		if o.Instr != nil {
			if kept := t.ownershipOf(f, o.Root).owners; len(kept) > 0 || f.Result.Kind != ir.PointerType {
				owners = kept
			}
		}
		for _, owner := range owners {
			if !slices.Contains(reached, owner) && !isValue(f, owner) {
				reached = append(reached, owner)
			}
		}
	}
	for _, o := range reached {
		// Memory goes by the most exact name that there is.
		if o.Offset == flow.AnyOffset && slices.ContainsFunc(reached, func(other flow.Origin) bool {
			return other.Offset != flow.AnyOffset && (other.Root == o.Root || o.IsUnknown())
		}) {
			continue
		}
		kind, datum := describe(f, o)
		name := cmp.Or(e.name, flow.Name{Variable: cmp.Or(datum.Name, unnamed)})
		effect := facts.effect(effectKey{e.access, kind, cmp.Or(name.Member, name.Variable)})
		if name.Member != "" {
			effect.MemberOf = appendNew(effect.MemberOf, name.Variable)
		}
		effect.Data = appendNew(effect.Data, datum)
		effect.ThroughPointer = effect.ThroughPointer || o.Depth > 0 || kind != Global
		effect.Static, effect.Constant = e.constant, e.constant
		effect.addSite(Site{e.at, via})
	}
}

func describe(f *flow.Function, o flow.Origin) (Kind, Datum) {
	name := f.NameOf(o)
	switch {
	case o.Global != nil || o.Errno || o.Environment:
		return Global, Datum{name.Head(), name.Head()}
	case o.Param != nil && name.Variable == "this":
		return Parameter, Datum{name.Head(), "this." + name.Member}
	case o.Param != nil:
		return Parameter, Datum{name.Head(), fmt.Sprint("#", o.Param.Index)}
	default:
		return Other, Datum{name.Head(), string(Other)}
	}
}

func (facts *functionFacts) effect(key effectKey) *Effect {
	if facts.effects[key] == nil {
		facts.effects[key] = &Effect{Access: key.access, Kind: key.kind, Name: key.name, file: facts.File}
	}
	return facts.effects[key]
}
