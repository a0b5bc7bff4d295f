package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// Two ways of reusing scratch space leave a trace for the next iteration that means nothing:
// two rows that change places, and a queue that is worked off until it is empty.

// findPartners notes the data with which the loop exchanges one.
func (s *Study) findPartners(d *Datum) {
	group := []*Datum{d}
	for i := 0; i < len(group); i++ {
		others, ok := s.exchangedWith(group[i])
		if !ok {
			return
		}
		for _, other := range others {
			group = appendNew(group, other)
		}
	}
	for _, member := range group {
		member.partners = slices.DeleteFunc(slices.Clone(group), func(other *Datum) bool { return other == member })
	}
}

// exchangedWith fails if a datum gets its memory from anything but another of its kind.
func (s *Study) exchangedWith(d *Datum) (others []*Datum, ok bool) {
	l := s.base
	if d.isPointee {
		return s.pointersFor(d)
	}
	for f, call := range l.standardCalls() {
		if call.Direct().ShortName() != "swap" || len(call.Args) != 2 {
			continue
		}
		for i, arg := range call.Args {
			if !slices.ContainsFunc(f.lift(f.fn.Origins(arg)), func(o flow.Origin) bool { return o.Depth == 0 && o.Root == d.root && d.ownsAlone(o) }) {
				continue
			}
			other := f.lift(f.fn.Origins(call.Args[1-i]))
			if len(other) != 1 || s.datumAt(other[0]) == nil || s.datumAt(other[0]).typ != d.typ || !containerClass.MatchString(d.typ.QualifiedName()) {
				return nil, false
			}
			others = append(others, s.datumAt(other[0]))
		}
	}
	return others, true
}

// pointersFor returns the buffers whose pointers the loop stores, unchanged, in that of one.
func (s *Study) pointersFor(d *Datum) (others []*Datum, ok bool) {
	l := s.base
	if d.holder.Instr == nil || !d.holder.Instr.Register {
		return nil, false
	}
	for _, store := range d.holder.Instr.Stores() {
		if !l.contains(store) {
			continue
		}
		from := store.Args[0].LoadedRegister()
		if from != nil && len(from.Stores()) == 1 && l.contains(from.Stores()[0]) {
			from = from.Stores()[0].Args[0].LoadedRegister()
		}
		if from == nil || l.isIterationLocal(flow.Origin{Root: flow.Root{Instr: from}}) {
			return nil, false
		}
		other := s.datumAt(flow.Origin{Root: flow.Root{Instr: from}, Depth: 1})
		if other == nil || !other.isPointee || other.typ != d.typ {
			return nil, false
		}
		others = append(others, other)
	}
	return others, true
}

// exchangedBuffer returns what a pointer variable points to, if the loop only exchanges it with others, and else nil.
func (s *Study) exchangedBuffer(pointer *Datum) *Datum {
	if pointer.Kind != Named || pointer.Type.Kind != ir.Pointer || !pointer.IsLocal {
		return nil
	}
	buffer := s.datumAt(flow.Origin{Root: pointer.root, Depth: 1})
	if others, _ := s.pointersFor(buffer); len(others) == 0 {
		return nil
	}
	return buffer
}

func (d *Datum) isHeldBy(root flow.Root) bool {
	return d.holder == root || slices.ContainsFunc(d.partners, func(partner *Datum) bool { return partner.holder == root })
}

// isOfExchange reports whether a container only reads where its elements are, as an exchange with a partner has left that.
func (l *instance) isOfExchange(d *Datum, dep *profile.Dependency) bool {
	writer, reader := l.userInstr(dep.Source), l.userInstr(dep.Sink)
	return len(d.partners) > 0 && writer != nil && writer.Direct() != nil && writer.Direct().ShortName() == "swap" && l.locate(dep.Sink) != nil &&
		reader != dep.Sink.Instr && dep.Sink.Instr.Op == ir.Load && dep.Sink.Instr.Type.Kind == ir.PointerType &&
		// An iteration that changes a size has to start from a known one.
		!l.resizes(d)
}

var sizeChanges = []string{"push_back", "emplace_back", "pop_back", "insert", "emplace", "erase", "append", "operator+="}

func (l *instance) resizes(d *Datum) bool {
	for f, call := range l.standardCalls() {
		if name := call.Direct().ShortName(); (slices.Contains(sizeChanges, name) || slices.Contains(resetters, name) && name != "fill") && len(call.Args) > 0 &&
			containerClass.MatchString(classOf(call)) && slices.ContainsFunc(f.lift(f.fn.Origins(containerArgument(call))), d.owns) {
			return true
		}
	}
	return false
}

// isDrained reports whether a container is empty when the loop starts, and whenever an iteration ends.
func (l *instance) isDrained(f *frame, container ir.Value) bool {
	object := l.eval(f, container)
	if !object.isInvariant() {
		return false
	}
	for testFrame, test := range l.standardCalls() {
		if test.Direct().ShortName() != "empty" || len(test.Args) != 1 || !l.eval(testFrame, test.Args[0]).equals(object) {
			continue
		}
		at := located{testFrame, test}
		if _, known := l.drained[at]; !known {
			l.drained[at] = l.endsOnlyIfEmpty(at, object) && l.startsEmpty(object)
		}
		if l.drained[at] {
			return true
		}
	}
	return false
}

// endsOnlyIfEmpty reports whether every use of a container is followed, in its iteration, by one test that finds it empty.
func (l *instance) endsOnlyIfEmpty(test located, object value) bool {
	result, whenFull := test.in, 1
	if len(result.Users) == 1 && result.Users[0].Op == "xor" {
		result, whenFull = result.Users[0], 0
	}
	if len(result.Users) != 1 || result.Users[0].Op != ir.Br {
		return false
	}
	escapes := false
	returnsToTest := func(in *ir.Instr) bool {
		if in.Op == ir.Ret || test.frame == l.root && in.Block == l.loop.Header {
			escapes = true
		}
		return in != test.in && !escapes && (test.frame != l.root || l.contains(in))
	}
	searchFrom(result.Users[0].Targets[whenFull:][:1], returnsToTest)
	memory := test.frame.lift(test.frame.fn.Origins(test.in.Args[0]))
	for f, call := range l.standardCalls() {
		if call == test.in || !slices.ContainsFunc(call.Args, func(arg ir.Value) bool {
			address := l.eval(f, arg)
			return address.equals(object) || !address.isInvariant() && slices.ContainsFunc(f.lift(f.fn.Origins(arg)), func(o flow.Origin) bool { return slices.Contains(memory, o) })
		}) {
			continue
		}
		for ; f != nil && f != test.frame; f = f.parent {
			call = f.call
		}
		if f == nil {
			return false
		}
		search(call, returnsToTest)
	}
	return !escapes
}

// startsEmpty reports whether the loop found a container only as it was made or cleared.
func (l *instance) startsEmpty(object value) bool {
	return len(l.gather(l.bySink, func(dep *profile.Dependency) bool {
		if dep.Type != profile.RAW || dep.Source.Site == nil || dep.Source.IsBirth() || l.locate(dep.Source) != nil || l.locate(dep.Sink) == nil {
			return false
		}
		reader, writer := l.userInstr(dep.Sink), l.userInstr(dep.Source)
		if reader == nil || reader.Direct() == nil || len(reader.Args) == 0 || l.IsUser(reader.Direct()) ||
			!l.eval(l.userFrame(l.locate(dep.Sink)), objectOf(reader)).equals(object) || dep.Sink.Instr.Op != ir.Load || dep.Sink.Instr.Type.Kind != ir.PointerType {
			return false
		}
		if writer == nil || writer.Direct() == nil {
			return true
		}
		name := writer.Direct().ShortName()
		return name != "clear" && name != "reserve" && (len(writer.Args) > 1 || !strings.HasSuffix(classOf(writer), "::"+name))
	})) == 0
}
