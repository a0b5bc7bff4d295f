package facts

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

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
func (t tracer) outliving(f *flow.Function, origins flow.Origins) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		if o.Instr == nil {
			return o.Param != nil && o.Param.ByValue != nil && o.Depth == 0
		}
		return o.Instr.Op == ir.Alloca || len(t.ownershipOf(f, o.Root).owners) == 0 && !t.ownershipOf(f, o.Root).returned
	})
}

// ownership is how new memory can be reached after the call that allocates it.
type ownership struct {
	// owners are parameters and globals.
	owners   flow.Origins
	returned bool
}

func (t tracer) ownershipOf(f *flow.Function, block flow.Root) ownership {
	found, known := t.owners[block]
	if known {
		return found
	}
	seen := map[flow.Root]bool{block: true}
	for pending := []flow.Root{block}; len(pending) > 0; pending = pending[1:] {
		found.returned = found.returned || f.Returns.Includes(pending[0])
		for _, holder := range f.Holders(pending[0]) {
			if holder.Param != nil || holder.Global != nil {
				holder.Depth = 1
				found.owners = appendNew(found.owners, holder)
			} else if holder.Instr != nil && holder.Instr.Op != ir.Alloca && !seen[holder.Root] {
				seen[holder.Root], pending = true, append(pending, holder.Root)
			}
		}
	}
	t.owners[block] = found
	return found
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
