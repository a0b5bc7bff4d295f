package facts

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/flow"
	"lathe/internal/ir"
	"lathe/internal/libmodel"
	"lathe/internal/probe"
	"lathe/internal/profile"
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
}

func (s *functionSet) addEffects(ctx context.Context) error {
	t := tracer{s, map[*profile.Context][]caller{}, map[*ir.Function]string{}}
	for _, c := range s.Contexts {
		for _, call := range callsOf(c) {
			for _, callee := range c.Calls[call].Callees {
				t.callers[callee] = append(t.callers[callee], caller{c, call})
			}
		}
	}
	accesses, olderThan := s.ages()
	for _, access := range accesses {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.traceAccess(access, olderThan[access])
	}
	for _, c := range s.Contexts {
		t.traceCalls(c)
		t.traceConstants(c)
	}
	for _, facts := range s.byKey {
		s.addUnobservedGlobals(facts)
	}
	return nil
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

func (t tracer) traceAccess(access profile.Access, olderThan map[*profile.Context]bool) {
	l := locate(t.Program, access)
	if l.context == nil || setsVirtualTable(access.Instr) {
		return
	}
	e := event{access: Read, name: l.name, at: lineOf(t.Program, l.in), olderThan: olderThan}
	if access.Writes() {
		e.access = Write
	}
	origins := slices.DeleteFunc(slices.Clone(l.origins), func(o flow.Origin) bool {
		if o.Global == nil {
			return o.Errno && l.context != access.Context // the library saves and restores it
		}
		isLibrarys := strings.HasPrefix(o.Global.Name, "_ZGV") || !t.IsProjectGlobal(o.Global) &&
			(l.context != access.Context || strings.HasPrefix(o.Global.Name, "_ZSt"))
		return isLibrarys
	})
	t.trace(e, step{context: l.context, origins: t.withCoveredMembers(l, origins, access.Instr)})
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
func (t tracer) trace(e event, first step) {
	type visit struct {
		context *profile.Context
		origins string
	}
	seen := map[visit]bool{}
	for pending := []step{first}; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		f := t.Of(s.context.Function)
		if !e.constant {
			s.origins = plausible(f, s.origins, e.access)
		}
		outliving := outliving(f, s.origins)
		key := visit{s.context, fmt.Sprint(outliving)}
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

// plausible drops constants and, where a write has other origins too, what the function promises not to change.
func plausible(f *flow.Function, origins flow.Origins, access Access) flow.Origins {
	origins = slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		return o.Global != nil && o.Global.Constant && (o.Depth == 0 || access == Read || strings.HasPrefix(o.Global.Name, "_ZT"))
	})
	changeable := slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		v, t := f.SourceVariable(o.Root)
		return o.Param != nil && v != nil && v.Type.ToConst && (o.Depth == 0 || t.IsArithmetic() || ownedContainer.MatchString(t.Name))
	})
	if access == Write && len(changeable) > 0 {
		return changeable
	}
	return origins
}

// outliving drops a function's locals, and the memory that it allocates and does not hand out.
func outliving(f *flow.Function, origins flow.Origins) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		if o.Instr == nil {
			return o.Param != nil && o.Param.ByValue != nil && o.Depth == 0
		}
		owners, returned := ownersOf(f, o.Root)
		return o.Instr.Op == ir.Alloca || len(owners) == 0 && !returned
	})
}

// ownersOf returns the parameters and globals through which new memory can be reached after the call.
func ownersOf(f *flow.Function, block flow.Root) (owners flow.Origins, returned bool) {
	seen := map[flow.Root]bool{block: true}
	for pending := []flow.Root{block}; len(pending) > 0; pending = pending[1:] {
		returned = returned || f.Returns.Includes(pending[0])
		for _, holder := range f.Holders(pending[0]) {
			if holder.Param != nil || holder.Global != nil {
				holder.Depth++
				owners = append(owners, holder)
			} else if holder.Instr != nil && holder.Instr.Op != ir.Alloca && !seen[holder.Root] {
				seen[holder.Root], pending = true, append(pending, holder.Root)
			}
		}
	}
	return owners, returned
}

// ownedContainer matches the standard containers whose elements a copy does not share.
var ownedContainer = regexp.MustCompile(`^(basic_string|vector|deque|list|array|valarray|(unordered_)?(multi)?(map|set))<[^*]*$`)

// isValue reports whether memory is part of a result or an argument that is passed by value.
func isValue(f *flow.Function, o flow.Origin) bool {
	if o.Param == nil || o.Param.Result {
		return o.Param != nil
	}
	v, isAddress := f.ParamVariable(o.Param)
	return isAddress && (o.Depth == 0 || ownedContainer.MatchString(v.Type.Name))
}

func (t tracer) record(facts *functionFacts, f *flow.Function, e event, origins flow.Origins, via []string) {
	var reached flow.Origins
	for _, o := range origins {
		owners := flow.Origins{o}
		if o.Instr != nil {
			if owners, _ = ownersOf(f, o.Root); len(owners) == 0 && f.Result.Kind == ir.PointerType {
				owners = flow.Origins{o}
			}
		}
		reached = append(reached, slices.DeleteFunc(owners, func(owner flow.Origin) bool { return isValue(f, owner) })...)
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
	case o.Global != nil || o.Errno:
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
