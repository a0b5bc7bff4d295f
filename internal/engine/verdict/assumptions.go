package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// maxAssumptions is how many are listed for one loop. A last sentence stands for the others.
const maxAssumptions = 12

// assumption is something that held in the run, and that the code does not promise. It is worded only when needed.
type assumption struct {
	words func() string
	// inputs names the data that an index comes from.
	inputs func() string
}

const unlessEqual = ", unless they start at the same place"

func (l *instance) assume(a *assumption) {
	if a == nil || len(l.assumes) > maxAssumptions {
		return
	}
	sentence := a.words()
	if slices.Contains(l.assumes, strings.TrimSuffix(sentence, unlessEqual)) && strings.HasSuffix(sentence, unlessEqual) {
		return
	}
	l.assumes = slices.DeleteFunc(l.assumes, func(weaker string) bool { return weaker == sentence+unlessEqual })
	if len(l.assumes) == maxAssumptions && !slices.Contains(l.assumes, sentence) {
		sentence = "the loop's other accesses keep apart as they did in the run"
	}
	if l.assumes = appendNew(l.assumes, sentence); a.inputs != nil && a.inputs() != "" {
		l.dataDependent = appendNew(l.dataDependent, a.inputs())
	}
}

func (l *instance) assumeThat(format string, args ...any) {
	l.assume(&assumption{words: func() string { return fmt.Sprintf(format, args...) }})
}

// nameOf is the quoted name of an access's memory, or says where the access is.
func (l *instance) nameOf(acc access) string {
	if name := l.labelOf(acc).name; name != "" {
		return "`" + name + "`"
	}
	return "the memory used at " + l.describe(acc.frame, acc.in).text
}

func (l *instance) labelOf(acc access) label {
	if acc.address.Type == nil {
		return label{name: originName(l.fn, acc.shared[0])}
	}
	return l.nameAccess(acc.frame, acc.in, acc.address)
}

func (l *instance) namesOfLoads(loads []located) (names []string) {
	for _, load := range loads {
		if load.in.Op == ir.Load {
			if name := l.nameAccess(load.frame, load.in, load.in.Args[0]).name; name != "" {
				names = appendNew(names, "`"+name+"`")
			}
		}
	}
	return names
}

func (l *instance) assumeOwnElements(a, b access) *assumption {
	inputs := func() []string {
		return slices.DeleteFunc(l.namesOfLoads(slices.Concat(loadsIn(l.addressOf(a).Expr), loadsIn(l.addressOf(b).Expr))),
			func(name string) bool { return name == l.nameOf(a) })
	}
	return &assumption{func() string {
		if names := inputs(); len(names) > 0 {
			return fmt.Sprintf("the values in %s never lead two iterations to the same element of %s", strings.Join(names, " and "), l.nameOf(a))
		}
		return fmt.Sprintf("no iteration uses a part of %s that another one writes", l.nameOf(a))
	}, func() string {
		if len(inputs()) > 0 {
			return l.labelOf(a).name
		}
		return ""
	}}
}

func (l *instance) assumeOwnRows(a access, path []value) *assumption {
	return &assumption{words: func() string {
		var loads []located
		for _, step := range path[1:] {
			loads = append(loads, step.base.load)
		}
		return fmt.Sprintf("the pointers in %s lead to different memory for different elements",
			cmp.Or(strings.Join(l.namesOfLoads(loads), " and "), l.nameOf(a)))
	}}
}

func (l *instance) assumeApart(a, b access, mayBeEqual bool) *assumption {
	return &assumption{words: func() string {
		names := []string{l.nameOf(a), l.nameOf(b)}
		if slices.Sort(names); names[0] == names[1] {
			return l.assumeOwnElements(a, b).words()
		}
		if mayBeEqual {
			return fmt.Sprintf("%s and %s do not overlap", names[0], names[1]) + unlessEqual
		}
		return fmt.Sprintf("%s and %s do not overlap", names[0], names[1])
	}}
}

func (l *instance) assumeIdle(accesses ...access) {
	for _, acc := range accesses {
		if f, call := l.outsideLibrary(acc.frame, acc.in); acc.idle {
			l.assumeThat("on other data too, the call%s at %s keeps to what its iteration owns", ofCallee(call), l.where(l.lineOf(call))+l.through(f, call))
		}
	}
}

// checkIdlePaths looks at the standard library's paths that did not run. They refuse nothing, but a proof must cover them.
func (l *instance) checkIdlePaths() {
	if len(l.assumes) > 0 || len(l.obstacles) > 0 {
		return
	}
	before := len(l.accesses)
	for _, at := range l.idle {
		read, written := at.frame.fn.Touches(at.in)
		acc := access{frame: at.frame, in: at.in, idle: true}
		if at.in.Op == ir.Load || at.in.Op == ir.Store {
			acc.address, acc.size, acc.writes, acc.tag = at.in.Address(), at.in.AccessType().StoreSize(), at.in.Op == ir.Store, at.in.Tag()
			l.addAccess(acc, slices.Concat(read, written))
			continue
		}
		read = l.sharedPart(at.frame.lift(read))
		if len(l.sharedPart(at.frame.lift(written))) > 0 && l.safeUpdateAt(at).operator == "" && !at.frame.initializes(at.in, written) ||
			len(read) > 0 && slices.ContainsFunc(l.writes, func(write access) bool {
				return l.aliasOf(write.shared, read) != flow.NoAlias && l.safeUpdateOf(write).operator == ""
			}) {
			l.assumeIdle(acc)
			return
		}
	}
	if len(l.accesses) > before {
		l.checkConflicts()
	}
}

// assumeTargets notes that a call through a pointer reaches only what it did in the run.
func (l *instance) assumeTargets(f *frame, call *ir.Instr) {
	functions := l.Target(call).Functions
	table := call.Callee.Instr
	if len(functions) > 0 && functions[0].IsVirtual() || f.fn.CountsReferences ||
		table != nil && table.Op == ir.Load && table.Args[0].Base().Global != nil && table.Args[0].Base().Global.Constant {
		return
	}
	var names []string
	for _, function := range functions {
		if l.IsUser(function) {
			names = appendNew(names, "`"+flow.DisplayName(function)+"`")
		}
	}
	user, shown := l.userView(f, call)
	pointer, _ := spelledName(user.fn, call.Callee)
	if shown != call && len(shown.Args) > 0 {
		pointer, _ = spelledName(user.fn, objectOf(shown))
	}
	if pointer != "" {
		pointer = " through `" + pointer + "`"
	}
	l.assumeThat("the call%s at %s reaches only %s", pointer, l.where(l.lineOf(shown)), cmp.Or(strings.Join(names, ", "), "what it reached in the run"))
}
