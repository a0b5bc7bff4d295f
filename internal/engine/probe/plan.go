// Package probe decides which instructions of a function are observed, and numbers them.
// The rewriter places hooks by this plan, and the profile reader decodes site numbers by it.
package probe

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// Kind is what a site observes.
type Kind uint8

// The kinds of site. The runtime expects Entry, Loop and Call first, in this order.
const (
	Entry Kind = iota
	Loop
	Call
	Read
	Write
	// Free counts as a write of the whole block.
	Free
	// Allocate and Local begin the life of a heap block and of a stack variable.
	Allocate
	Local
)

// Site is one observation. A library call has one for each access of its model.
type Site struct {
	Kind Kind
	// Instr is nil for an Entry, a Loop and a parameter's Local.
	Instr *ir.Instr
	Loop  *ir.Loop
	// Address is the memory that is accessed or comes to life.
	Address ir.Value
	// Indirect is set when the memory lies behind the pointer that is stored at Address.
	Indirect bool
	Size     libmodel.Size
	// IsFile marks the opening of a file. Address is its name, and the access is to a byte that stands for the file.
	IsFile bool
}

// IsUnseen reports whether the access is of unknown extent, so that no hook can record it.
func (s *Site) IsUnseen() bool { return s.Size.Measure == libmodel.Unmeasured }

// Writes reports whether the site changes memory.
func (s *Site) Writes() bool { return s.Kind == Write || s.Kind == Free }

// IsScalar reports whether an access fits one cell of the shadow memory.
func (s *Site) IsScalar() bool {
	return s.Instr.Op != ir.Call && slices.Contains([]int64{1, 2, 4, 8}, s.Size.Bytes)
}

// IsBirth reports whether the site begins the life of memory.
func (s *Site) IsBirth() bool { return s.Kind == Allocate || s.Kind == Local }

// Plan lists the sites of a function.
type Plan struct {
	Sites        []Site
	Loops, Calls int
}

// HasHooks reports whether a function is instrumented. isUser says that it is the project's own.
func HasHooks(f *ir.Function, isUser bool) bool {
	if !f.Defined || f.Has("naked") || f.Has("presplitcoroutine") {
		return false
	}
	// Calls to a library's function may go to the library's copy, which has no hooks.
	return !f.AvailableExternally || isUser || f.Has("alwaysinline")
}

// ModelOf returns the model of a call, or nil. A function that this unit defines has none, but for the C++ library's streams.
func ModelOf(call *ir.Instr) *libmodel.Model {
	callee := call.Direct()
	if callee != nil && callee.Defined && !callee.AvailableExternally {
		return libmodel.Covering(call)
	}
	return libmodel.For(call)
}

// IsIntrinsic reports whether a call is to one of LLVM's own functions.
func IsIntrinsic(call *ir.Instr) bool { return call.CallsIntrinsic("llvm") }

// New plans a function. Only the project's own functions have their loops observed.
func New(f *ir.Function, isUser bool) *Plan {
	body := f.Body()
	plan := &Plan{Sites: []Site{{Kind: Entry}}}
	for _, loop := range body.Loops {
		if isUser && loop.Start.Line != 0 {
			plan.Sites = append(plan.Sites, Site{Kind: Loop, Loop: loop})
			plan.Loops++
		}
	}
	for _, in := range body.Instrs {
		if in.Op == ir.Call && !IsIntrinsic(in) {
			plan.Sites = append(plan.Sites, Site{Kind: Call, Instr: in})
			plan.Calls++
		}
	}
	for _, param := range f.Params {
		if param.ByValue != nil {
			address := ir.Value{Type: param.Type, Text: param.Name, Param: param}
			plan.Sites = append(plan.Sites, Site{Kind: Local, Address: address, Size: fixed(param.ByValue.Size)})
		}
	}
	unobserved := map[*ir.Instr]bool{}
	for _, in := range body.Instrs {
		if in.Op == ir.Alloca {
			unobserved[in] = in.Register || (!isUser || f.Variable(in.Name) == nil) && staysInFunction(in)
			if !unobserved[in] {
				plan.Sites = append(plan.Sites, Site{Kind: Local, Instr: in, Address: in.Value(), Size: fixed(in.Elem.Size)})
			}
		}
		for _, site := range Accesses(in) {
			if base := site.Address.Base(); !site.IsUnseen() && !unobserved[base.Instr] && (base.Global == nil || !base.Global.Constant) {
				plan.Sites = append(plan.Sites, site)
			}
		}
		if site, ok := fileSite(in); ok {
			plan.Sites = append(plan.Sites, site)
		}
	}
	return plan
}

func fileSite(in *ir.Instr) (Site, bool) {
	if in.Op != ir.Call || !ModelOf(in).Has(libmodel.IO) {
		return Site{}, false
	}
	use := libmodel.UseOfFile(in)
	site := Site{Kind: Read, Instr: in, Address: use.Path, Indirect: use.IsString, Size: fixed(1), IsFile: true}
	if use.Direction&libmodel.Output != 0 {
		site.Kind = Write
	}
	return site, use.Path.Type != nil
}

// Accesses returns what an instruction itself does to memory, in order, whether observed or not.
func Accesses(in *ir.Instr) []Site {
	access := func(kind Kind) Site {
		return Site{Kind: kind, Instr: in, Address: in.Address(), Size: fixed(in.AccessType().StoreSize())}
	}
	switch in.Op {
	case ir.Load:
		return []Site{access(Read)}
	case ir.Store:
		return []Site{access(Write)}
	case ir.AtomicRMW, ir.CmpXchg:
		return []Site{access(Read), access(Write)}
	case ir.Call:
		var sites []Site
		for _, copied := range in.Copies {
			sites = append(sites, Site{Kind: Read, Instr: in, Address: in.Args[copied.Arg], Size: fixed(copied.Type.Size)})
		}
		return append(sites, modelledAccesses(in)...)
	default:
		return nil
	}
}

func modelledAccesses(call *ir.Instr) []Site {
	model := ModelOf(call)
	if model == nil {
		return nil
	}
	var sites []Site
	for _, access := range model.Accesses {
		site := Site{Kind: Read, Instr: call, Address: call.Value(), Indirect: access.Indirect, Size: access.Size}
		if access.Arg != libmodel.Result {
			site.Address = call.Args[access.Arg]
		}
		if access.Write {
			site.Kind = Write
		}
		if site.Address.Text != "null" {
			sites = append(sites, site)
		}
	}
	if model.Frees != libmodel.None {
		sites = append(sites, Site{Kind: Free, Instr: call, Address: call.Args[model.Frees], Size: fixed(0)})
	}
	if model.Allocates != nil {
		sites = append(sites, Site{Kind: Allocate, Instr: call, Address: call.Value(), Size: *model.Allocates})
	}
	return sites
}

func fixed(bytes int64) libmodel.Size {
	return libmodel.Size{Bytes: bytes, Arg: libmodel.None, Times: libmodel.None}
}

// staysInFunction reports whether an address is only read and written where it is named.
func staysInFunction(address *ir.Instr) bool {
	return !slices.ContainsFunc(address.Users, func(user *ir.Instr) bool {
		switch user.Op {
		case ir.GEP:
			return !address.Dominates(user) || !staysInFunction(user)
		case ir.Store:
			return user.Args[0].Instr == address
		default:
			return user.Op != ir.Load && !user.IsMarker() &&
				!user.CallsIntrinsic("llvm.memcpy") && !user.CallsIntrinsic("llvm.memset")
		}
	})
}

// ConditionExit returns the branch by which a for loop's condition ends it, or nil.
// Its first target is the body and its second lies outside the loop.
func ConditionExit(loop *ir.Loop) *ir.Instr {
	for _, block := range loop.Blocks {
		branch := block.Terminator()
		if block.Loop == loop && branch.Op == ir.Br && len(branch.Targets) == 2 &&
			branch.Targets[0].Is("for.body") && !loop.Contains(branch.Targets[1]) {
			return branch
		}
	}
	return nil
}
