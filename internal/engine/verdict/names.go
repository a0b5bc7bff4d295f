package verdict

import (
	"cmp"
	"fmt"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// label names the memory of an access.
type label struct {
	// name is the one that the loop's function knows, where it has one.
	name string
	// aliases are other names for it: at the access, or where it was allocated.
	aliases []string
	element bool
}

func (n label) String() string {
	if n.name == "" {
		return "memory without a name"
	}
	if len(n.aliases) == 0 {
		return "`" + n.name + "`"
	}
	return fmt.Sprintf("`%s` (also as `%s`)", n.name, strings.Join(n.aliases, "`, `"))
}

func (n *label) add(name string) {
	const maxAliases = 3
	if n.name = cmp.Or(n.name, name); name != "" && name != n.name && len(n.aliases) < maxAliases {
		n.aliases = appendNew(n.aliases, name)
	}
}

// nameAccess names an address of a frame.
func (l *instance) nameAccess(f *frame, in *ir.Instr, address ir.Value) label {
	var n label
	spelled, element := "", true
	if l.IsUser(f.fn.Function) {
		spelled, element = spelledName(f.fn, address)
	}
	if f == l.root {
		n.add(spelled)
	}
	origins := f.fn.Origins(address)
	if address.Type == nil { // a call's access to a global
		_, origins = f.fn.Touches(in)
	}
	var candidates []string
	for _, o := range l.sharedPart(f.lift(origins)) {
		if name := originName(l.fn, o); name != "" {
			candidates = appendNew(candidates, name)
		}
		element = element || o.Depth > 0
	}
	// Where the pointer may come from several variables, what the source spells is the better guide.
	if userFrame, call := l.userView(f, in); len(candidates) > 1 && spelled == "" && call.Op == ir.Call && len(call.Args) > 0 {
		spelled, _ = spelledName(userFrame.fn, call.Args[0])
	}
	if base := address.Base(); len(candidates) > 1 && spelled == "" && base.Is(ir.Call) && l.IsUser(f.fn.Function) && flow.CalleeName(base.Instr) != "" {
		spelled = flow.CalleeName(base.Instr) + "()"
	}
	if len(candidates) == 1 || len(candidates) > 1 && spelled == "" {
		n.add(candidates[0])
	}
	n.add(spelled)
	n.element = element
	return n
}

// originName names memory as a function would, or returns "".
func originName(f *flow.Function, o flow.Origin) string { return f.NameOf(o).String() }

func spelledName(f *flow.Function, address ir.Value) (name string, element bool) {
	spelled, element := f.Spelled(address)
	return spelled.String(), element
}
