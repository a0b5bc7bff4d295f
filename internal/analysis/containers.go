package analysis

import (
	"slices"
	"strings"

	"lathe/internal/ir"
)

// containerChanges may leave a container alone on the profiled input, and change it on another.
var containerChanges = []string{"erase", "erase_if", "extract", "remove", "remove_if", "clear", "insert", "emplace", "try_emplace",
	"back_inserter", "front_inserter", "inserter"}

// checkContainers refuses a loop that asks for such a change to a container which all iterations share.
func (l *instance) checkContainers() {
	for _, f := range l.frames {
		for _, in := range f.fn.Body().Instrs {
			callee := in.Direct()
			if callee == nil || len(l.reasons) > 0 || f == l.root && !l.contains(in) || !l.IsUser(f.fn.Function) || f.fn.Ignorable(in.Block) ||
				!l.IsStandard(callee) || !slices.Contains(containerChanges, templateName(callee)) {
				continue
			}
			first := slices.IndexFunc(callee.Params, func(p *ir.Param) bool { return !p.Result })
			if first < 0 || first >= len(in.Args) {
				continue
			}
			container := in.Args[first]
			if memory := l.sharedPart(f.lift(f.fn.Origins(container))); len(memory) > 0 && !l.isPerThread(memory) && l.eval(f, container).change() == invariant {
				l.refuse(StaticDependency, "", "`%s` at %s may change %s, which all iterations share",
					templateName(callee), l.where(l.lineOf(in)), l.nameAccess(f, in, container))
			}
		}
	}
}

func templateName(f *ir.Function) string {
	name, _, _ := strings.Cut(f.ShortName(), "<")
	return name
}
