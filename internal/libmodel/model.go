// Package libmodel says what calls into code without hooks do. Such a call is pure, or is
// modelled by the memory and hidden state that it touches, or is unknown. table.go is the
// one list of them.
package libmodel

import (
	"slices"
	"strings"

	"lathe/internal/ir"
)

// Trait is something that a call does besides touching its arguments' memory.
type Trait uint16

// The traits. A call with none, and no writes, is pure.
const (
	// IO reads or writes a file or a stream.
	IO Trait = 1 << iota
	// State uses data hidden in the library, as rand does.
	State
	// Errno may set errno.
	Errno
	// Ends ends the program.
	Ends
	// SkipsExit ends or replaces the process without running destructors.
	SkipsExit
	// Jumps is longjmp.
	Jumps
	// Throws throws the exception whose type is its second argument, or rethrows.
	Throws
	// Checks is the standard library's way to fail a range or allocation check.
	Checks
	// Guards is part of the one-time initialization of a static local.
	Guards
	// OpenMP belongs to the OpenMP runtime.
	OpenMP
)

// None stands for no argument.
const None = -1

// Measure is how the size of an access is found.
type Measure uint8

// The measures.
const (
	// Fixed is Size.Bytes.
	Fixed Measure = iota
	// Counted is the argument Size.Arg, times Size.Times if there is one.
	Counted
	// String is a C string with its terminator, at most the argument Size.Arg or else Size.Bytes, if not 0.
	String
	// Returned is the call's result, times Size.Times if there is one.
	Returned
	// UpToResult ends at the byte that the result points to. After a null result it is as
	// Counted if there is a Size.Arg, and else as String.
	UpToResult
)

// Size is the length of an access.
type Size struct {
	Measure    Measure
	Bytes      int64
	Arg, Times int
	// LeastResult, if not 0, is what the call must return for the access to have happened.
	LeastResult int
}

// Access is a read or write of the memory behind an argument.
type Access struct {
	Arg   int
	Write bool
	Size  Size
}

// Model describes one call.
type Model struct {
	Traits   Trait
	Accesses []Access
	// Allocates is the size of the new block that the call returns, or nil.
	Allocates *Size
	// Frees, Returns and Callback are argument positions or None. Returns is the argument
	// into which the result points, and Callback is a function that the call calls.
	Frees, Returns, Callback int
	// Copies marks memcpy and its kin: pointers behind argument 1 end up behind argument 0.
	Copies bool
	// Keeps lists the arguments that the call stores behind the arguments that it writes.
	Keeps []int

	prints, scans int
}

// Has reports whether the model has any of the traits.
func (m *Model) Has(traits Trait) bool { return m != nil && m.Traits&traits != 0 }

// For returns the model of a call, or nil if the callee is unknown or is not called as the
// library's function would be.
func For(call *ir.Instr) *Model {
	name := call.CalleeName()
	if name == "" && isWhat(call) {
		name = "via:what"
	} else if name == "" {
		name = "via:" + call.Function().ShortName()
	}
	model := Named(name)
	if model == nil && strings.HasPrefix(name, "llvm.") && !slices.ContainsFunc(call.Args, holdsPointer) {
		return pure
	}
	if model != nil && (model.prints != None || model.scans != None) {
		model = model.withFormat(call)
	}
	if model == nil || !model.fits(call) {
		return nil
	}
	return model
}

// isWhat reports whether a virtual call is std::exception::what on a caught exception.
func isWhat(call *ir.Instr) bool {
	const slot = 2 // after the two destructors
	if len(call.Args) != 1 || !call.Callee.Is(ir.Load) || !call.Callee.Instr.Args[0].Is(ir.GEP) {
		return false
	}
	entry, caught := call.Callee.Instr.Args[0].Instr, call.Args[0].LoadedRegister()
	if caught == nil || len(caught.Stores()) != 1 || len(entry.Args) != 2 || entry.Args[1].Int != slot {
		return false
	}
	source, variable := caught.Stores()[0].Args[0].Instr, call.Function().Variable(caught.Name)
	if source == nil || source.CalleeName() != "__cxa_begin_catch" || variable == nil {
		return false
	}
	return standardException.MatchString(variable.Type.Elem().Name)
}

// Named returns the model of a function, whatever its arguments, or nil.
func Named(name string) *Model {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "__isoc99_"), "__isoc23_")
	if model := table().exact[name]; model != nil {
		return model
	}
	for _, family := range table().families {
		if strings.HasPrefix(name, family.prefix) {
			return family.model
		}
	}
	if standardThrower.MatchString(name) {
		return failedCheck
	}
	return nil
}

func holdsPointer(v ir.Value) bool { return v.Type.MayHoldPointer() }

func (m *Model) fits(call *ir.Instr) bool {
	is := func(arg int, kind ir.TypeKind) bool {
		return arg == None || arg < len(call.Args) && call.Args[arg].Type.Kind == kind
	}
	sized := func(s Size) bool {
		return is(s.Arg, ir.IntType) && is(s.Times, ir.IntType) &&
			(s.Measure != Returned || call.Type.Kind == ir.IntType) &&
			(s.Measure != UpToResult || call.Type.Kind == ir.PointerType)
	}
	for _, access := range m.Accesses {
		if !is(access.Arg, ir.PointerType) || !sized(access.Size) {
			return false
		}
	}
	if m.Allocates != nil && (call.Type.Kind != ir.PointerType || !sized(*m.Allocates)) {
		return false
	}
	for _, arg := range append([]int{m.Frees, m.Returns, m.Callback}, m.Keeps...) {
		if !is(arg, ir.PointerType) {
			return false
		}
	}
	return true
}

// TouchesMemory reports whether the function uses the memory behind any argument, or allocates.
func (m *Model) TouchesMemory() bool {
	return len(m.Accesses) > 0 || m.Allocates != nil || m.Frees != None || m.Callback != None
}

// AlwaysWrites reports whether the function stores a result behind an argument whatever its input, as frexp does.
func (m *Model) AlwaysWrites(arg int) bool {
	return m.scans == None && !m.Has(IO) && slices.ContainsFunc(m.Accesses, func(a Access) bool {
		return a.Arg == arg && a.Write && a.Size.Measure == Fixed
	})
}
