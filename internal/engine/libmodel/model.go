// Package libmodel says what calls into code without hooks do. Such a call is pure, or is
// modelled by the memory and hidden state that it touches, or is unknown. table.go lists
// functions by symbol, and standard.go reads the C++ library's from their signatures.
//
// A model fails safe: a pointer argument that it does not describe is read, written and kept.
package libmodel

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// Trait is something that a call does besides touching its arguments' memory.
type Trait uint32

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
	// Environment reads the process's environment variables.
	Environment
	// Locks and Unlocks take and release the mutex behind the first argument.
	Locks
	Unlocks
	// Forks goes on in a child process, where it returns 0.
	Forks
	// Registers adds a function to those that run at exit.
	Registers
	// Constant returns a pointer to data that nothing changes.
	Constant
)

// Context is a setting of which each thread has its own.
type Context uint8

// The parts of a thread's context.
const (
	NoContext Context = iota
	// FloatMode is the rounding mode, the treatment of denormals, and the exception flags.
	FloatMode
	Locale
	// Exception is the one that is being handled.
	Exception
	Contexts
)

// None stands for no argument.
const None = -1

// Result stands for the call's result, in place of an argument.
const Result = -2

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
	// UpToArg ends where the argument Size.Arg points.
	UpToArg
	// Terminator is the last byte of a C string.
	Terminator
	// Line is as many bytes as the call returns, and a terminator.
	Line
	// Characters are those of a std::string of libstdc++, whose length follows its pointer.
	Characters
	// Lanes are the elements of a vector that the mask in the argument Size.Arg selects. Size.Bytes is the vector's.
	Lanes
	// Unmeasured is any part of the object, and whatever can be reached from it. The run does not see such an access.
	Unmeasured
)

// Size is the length of an access.
type Size struct {
	Measure    Measure
	Bytes      int64
	Arg, Times int
	// Unit, if not 0, is the size of what is counted.
	Unit int64
	// LeastResult, if not 0, is what the call must return for the access to have happened.
	LeastResult int
}

// Access is a read or write of the memory behind an argument.
type Access struct {
	Arg   int
	Write bool
	// Indirect marks an access behind the pointer that the argument points to.
	Indirect bool
	Size     Size
}

// Model describes one call.
type Model struct {
	Traits     Trait
	Sets, Uses Context
	Accesses   []Access
	// Allocates is the size of the new block that the call returns, or nil.
	Allocates *Size
	// Frees, Returns and Callback are argument positions or None. Returns is the argument
	// into which the result points, and Callback is a function that the call calls.
	Frees, Returns, Callback int
	// Fills is the argument behind which the call may store a pointer to a new block, or None.
	Fills int
	// Resumes is the argument that points to a pointer, behind which the result may point too, or None.
	Resumes int
	// Stream is the argument that is a C++ stream, or None. Whether the call does I/O depends on that object.
	Stream int
	// Copies marks memcpy and its kin: pointers behind argument 1 end up behind argument 0.
	Copies bool
	// Keeps lists the arguments that the call stores behind the arguments that it writes.
	Keeps []int
	// Retains lists the arguments that the library may use again after the call.
	Retains []int
	// Covers is set when the model also speaks for a body in the library's headers.
	Covers bool

	prints, scans int
	ignores       []int
	ignoresAll    bool
	// mayFail marks a function that leaves its results alone on bad input.
	mayFail bool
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
	switch {
	case model != nil:
		model = model.forCall(call)
	case strings.HasPrefix(name, "llvm.") && !slices.ContainsFunc(call.Args, holdsPointer):
		return pure
	case call.Direct() != nil:
		model = standardModel(call)
	}
	if model == nil || !model.fits(call) {
		return nil
	}
	return model.failingSafe(call)
}

// Covering returns the model that stands for a function although the unit has its body, or nil.
func Covering(call *ir.Instr) *Model {
	if model := standardModel(call); model != nil && model.Covers && model.fits(call) && len(model.undescribed(call)) == 0 {
		return model
	}
	return nil
}

// forCall fills in what depends on the arguments.
func (m *Model) forCall(call *ir.Instr) *Model {
	if m.prints != None || m.scans != None {
		return m.withFormat(call)
	}
	if len(m.Accesses) == 1 && m.Accesses[0].Size.Measure == Lanes {
		return m.withLanes(call)
	}
	if at := slices.IndexFunc(m.Accesses, func(a Access) bool { return a.Size == internetAddress }); at >= 0 && len(call.Args) > 0 {
		const version4 = 2
		sized := m.with()
		if sized.Accesses[at].Size = fixed(16); call.Args[0].Int == version4 {
			sized.Accesses[at].Size = fixed(4)
		}
		return sized
	}
	return m
}

// with returns a copy that makes some accesses first.
func (m *Model) with(accesses ...Access) *Model {
	extended := *m
	extended.Accesses = slices.Concat(accesses, m.Accesses)
	return &extended
}

// withLanes finds the mask of a vector access: the vector of truth values, or else that of integers after the pointer.
func (m *Model) withLanes(call *ir.Instr) *Model {
	masked, vector := m.with(), call.Type
	access := &masked.Accesses[0]
	access.Size.Arg = slices.IndexFunc(call.Args, func(arg ir.Value) bool { return arg.Type.Elem != nil && arg.Type.Elem.Bits == 1 })
	if access.Size.Arg < 0 {
		access.Size.Arg = 1
	}
	if access.Write && len(call.Args) > 2 {
		vector = call.Args[2-2*access.Arg].Type
	}
	if vector.Kind != ir.VectorType || access.Size.Arg >= len(call.Args) || call.Args[access.Size.Arg].Type.Len != vector.Len {
		return nil
	}
	access.Size.Bytes = vector.StoreSize()
	return masked
}

func (m *Model) undescribed(call *ir.Instr) (args []int) {
	for i, arg := range call.Args {
		isFunction := arg.Global != nil && arg.Global.Function != nil
		if holdsPointer(arg) && !isFunction && arg.Text != "null" && !m.ignoresAll && i != m.Frees && i != m.Callback &&
			!slices.Contains(m.ignores, i) && !slices.ContainsFunc(m.Accesses, func(a Access) bool { return a.Arg == i }) {
			args = append(args, i)
		}
	}
	return args
}

func (m *Model) failingSafe(call *ir.Instr) *Model {
	for _, arg := range m.undescribed(call) {
		m = m.with(Access{Arg: arg, Size: unmeasured}, Access{Arg: arg, Write: true, Size: unmeasured})
		m.Retains = append(slices.Clip(m.Retains), arg)
	}
	return m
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
		return arg == None || arg == Result && call.Type.Kind == kind || arg >= 0 && arg < len(call.Args) && call.Args[arg].Type.Kind == kind
	}
	sized := func(s Size) bool {
		argument := cmp.Or(map[Measure]ir.TypeKind{UpToArg: ir.PointerType, Lanes: ir.VectorType}[s.Measure], ir.IntType)
		return is(s.Arg, argument) && is(s.Times, ir.IntType) &&
			(s.Measure != Returned && s.Measure != Line || call.Type.Kind == ir.IntType) &&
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
	for _, arg := range slices.Concat([]int{m.Frees, m.Returns, m.Callback, m.Fills, m.Resumes, m.Stream}, m.Keeps, m.Retains) {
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
	return m.scans == None && m.Stream == None && !m.Has(IO) && !m.mayFail && slices.ContainsFunc(m.Accesses, func(a Access) bool {
		return a.Arg == arg && a.Write && !a.Indirect && a.Size.Measure == Fixed
	})
}

// FreesOnly reports whether the function frees a block, and makes none.
func (m *Model) FreesOnly() bool { return m != nil && m.Frees != None && m.Allocates == nil }

// IsPure reports whether the result depends on the arguments' values alone, and nothing but errno changes.
func (m *Model) IsPure() bool {
	return m != nil && m.Traits&^(Errno|Constant) == 0 && !m.TouchesMemory()
}

// IsText reports whether an access ends with a string's terminator.
func (s Size) IsText() bool { return s.Measure == String || s.Measure == UpToResult && s.Arg == None }

// AlwaysWritesText reports whether the strings that the function writes are complete whatever its input.
func (m *Model) AlwaysWritesText() bool {
	return m != nil && m.scans == None && m.Stream == None && !m.Has(IO) && !m.mayFail
}
