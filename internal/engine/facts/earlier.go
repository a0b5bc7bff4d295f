package facts

import (
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// The run keeps only the last read of a location. Where the code shows that an earlier read was of the same
// location, and the run that it got the same value, that read comes before the write too.

// spot is a location that the code fixes: a byte of a variable or of an allocation.
type spot struct {
	context *profile.Context
	base    ir.Value
	offset  int64
}

// spotOf follows an address through constant steps, pointers that are set once, and arguments.
func (s dependencySet) spotOf(access profile.Access) (at spot, ok bool) {
	const maxSteps = 64
	at = spot{context: access.Context, base: access.Address}
	for range maxSteps {
		switch v, register := at.base, at.base.LoadedRegister(); {
		case v.Global != nil:
			return spot{base: ir.Value{Global: s.Definition(v.Global)}, offset: at.offset + v.Int}, true
		case v.Is(ir.Alloca), v.Is(ir.Call) && s.Target(v.Instr).Model != nil && s.Target(v.Instr).Model.Allocates != nil:
			return spot{at.context, ir.Value{Instr: v.Instr}, at.offset}, true
		case register != nil && len(register.Stores()) == 1:
			at.base = register.Stores()[0].Args[0]
		case v.Param != nil && at.context.Call != nil && !at.context.Recursive && s.Target(at.context.Call).Model == nil && v.Param.Index < len(at.context.Call.Args):
			at.context, at.base = at.context.Parent, at.context.Call.Args[v.Param.Index]
		case v.Is(ir.GEP):
			for _, step := range v.Instr.Steps() {
				if !step.Index.IsInt {
					return at, false
				}
				at.offset += step.Index.Int * step.Stride
			}
			at.base = v.Instr.Args[0]
		default:
			return at, false
		}
	}
	return at, false
}

func (s dependencySet) addEarlierReads() {
	type value struct {
		spot
		writer profile.Access
	}
	readers, overwriters := map[value][]profile.Access{}, map[value][]profile.Access{}
	for _, d := range s.Dependencies {
		if at, ok := s.spotOf(d.Sink); ok && d.Type != profile.WAR && !d.Sink.Indirect {
			list := map[profile.DependencyType]map[value][]profile.Access{profile.RAW: readers, profile.WAW: overwriters}[d.Type]
			list[value{at, d.Source}] = appendNew(list[value{at, d.Source}], d.Sink)
		}
	}
	for written, writes := range overwriters {
		for _, write := range writes {
			for _, read := range readers[written] {
				if s.Spend(1); read.Instr.Op == ir.Load && write.Instr.Op == ir.Store && s.IsUser(read.Context.Function) && s.IsUser(write.Context.Function) {
					s.addEarlierRead(read, write)
				}
			}
		}
	}
}

func (s dependencySet) addEarlierRead(read, write profile.Access) {
	name, _ := s.Of(write.Context.Function).Spelled(write.Address)
	key := dependencyKey{profile.WAR, name, lineOf(s.Program, read.Instr), lineOf(s.Program, write.Instr)}
	if s.found[key] == nil && name.Variable != "" && mayPrecede(read.Context, read.Instr, write) {
		s.add(key, nil)
	}
}
