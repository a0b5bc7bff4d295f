package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// instance is one function's copy of a source loop, while it is being judged.
type instance struct {
	*analyzer
	verdict
	loop  *ir.Loop
	fn    *flow.Function
	start Place
	// instrs are those of the loop itself, without its callees.
	instrs []*ir.Instr
	// exits are the blocks by which it is left other than through its condition, and statement adds all ways out to instrs.
	exits     []*ir.Block
	statement []*ir.Instr
	form      form
	evaluator
	arrangement
	// isTentative is set for a loop that gets a pragma only if it is proved, since the run shows nothing of it.
	isTentative bool
	// required and apart are the guards: facts about numbers, and ranges that must not overlap.
	required []affine.Fact
	apart    []*guard

	// root is the frame of the loop's function. The scan adds those of the callees.
	root             *frame
	frameOf          map[*profile.Context]*frame
	frames           []*frame
	accesses, writes []access
	// idle are the instructions on the standard library's paths that did not run.
	idle    []located
	written map[flow.Root]flow.Origins
	// thrower is a call of the loop in which an exception was seen to be thrown.
	thrower *ir.Instr
	// noisyInitializer is that of a static, and does I/O or uses hidden state.
	noisyInitializer *ir.Block
	// locks are the calls that take or release a mutex, and reliedOn the safe updates that excuse a dependency.
	locks       []located
	reliedOn    map[located]bool
	safeUpdates map[located]safeUpdate

	variables []*variable
	// These remember answers.
	called        map[string]bool
	aliases       map[string]flow.Aliasing
	originNumbers map[flow.Origin]int
	met           map[[2]*base]bool
	localWrites   map[located][]localWrite
	conditions    map[located][]affine.Fact
	outgoing      []*profile.Dependency
	memory        map[locatedSite]flow.Origins
	threadScratch map[flow.Root]bool
	drained       map[located]bool
	// explained holds the names for which a dependency has been reported.
	explained map[string]bool
}

// maxBodyStackBytes is the default stack of a new thread in glibc, where the main thread's is unlimited.
const maxBodyStackBytes = 2 << 20

type locatedSite struct {
	frame *frame
	site  *probe.Site
}

func (a *analyzer) newInstance(loop *ir.Loop, scheme Scheme, isTentative bool) *instance {
	function := loop.Header.Function
	return &instance{analyzer: a, arrangement: arrangement{scheme: scheme, parts: map[*ir.Instr]Part{}}, loop: loop, fn: a.Of(function), start: a.PlaceOf(function, loop.Start),
		frameOf: map[*profile.Context]*frame{}, explained: map[string]bool{}, evaluator: newEvaluator(), isTentative: isTentative,
		aliases: map[string]flow.Aliasing{}, originNumbers: map[flow.Origin]int{}, localWrites: map[located][]localWrite{}, conditions: map[located][]affine.Fact{},
		written: map[flow.Root]flow.Origins{}, memory: map[locatedSite]flow.Origins{}, threadScratch: map[flow.Root]bool{},
		reliedOn: map[located]bool{}, drained: map[located]bool{}, safeUpdates: map[located]safeUpdate{}}
}

// judgeInstance judges from the code alone unless useRuns is set.
func (a *analyzer) judgeInstance(loop *ir.Loop, scheme Scheme, useRuns, isTentative bool) *instance {
	l, function := a.newInstance(loop, scheme, isTentative), loop.Header.Function
	for _, block := range loop.Blocks {
		l.instrs = append(l.instrs, block.Instrs...)
	}
	if l.isAlreadyParallel() {
		return l
	}
	if a.OnOtherThreads[function] {
		l.refuse(NotProfiled, "its function also ran on another thread, which was not profiled")
	}
	l.root = &frame{fn: l.fn}
	for _, run := range a.runs[loop] {
		if useRuns {
			l.root.contexts = append(l.root.contexts, run.Context)
		}
	}
	if !a.Within(a.Budget, l.check) {
		l.refuse(TooComplex, "the loop and its callees are too large to judge within the analysis's budget")
	}
	return l
}

func (l *instance) check() {
	l.readForm()
	if l.forms[l.loop] = l.form; l.isTentative && !l.form.isCanonical {
		return
	}
	for _, step := range []func(){
		l.findStatement, l.scan, l.startCounting, l.setAside, l.checkEffects, l.checkExits, l.checkEndings, l.checkErrno, l.checkThreadContext, l.checkLocks, l.checkStack, l.checkRegisters,
		l.checkObserved, l.checkConflicts, l.checkUnseen, l.checkAliases, l.checkInitializers, l.checkThreadLocals, l.checkContainers,
		l.checkSafeUpdates, l.checkFailures, l.checkHeader, l.checkMoves, l.checkIdlePaths, l.checkSharedClauses, l.collectClauses,
	} {
		if !l.isTentative || !l.isSettled() {
			step()
		}
	}
	l.guard = l.condition()
}

// contextsAround returns those in which the judged code ran, also where their accesses are not used.
func (l *instance) contextsAround() []*profile.Context {
	contexts := slices.Clone(l.root.contexts)
	for _, run := range l.runs[l.loop] {
		contexts = appendNew(contexts, run.Context)
	}
	return contexts
}

// isSettled reports whether further checks could change nothing that is reported.
func (l *instance) isSettled() bool {
	return l.hasEnoughReasons() || l.isTentative && len(l.obstacles)+len(l.assumes)+len(l.required)+len(l.apart) > 0
}

// hasEnoughReasons lets the checks stop early on a loop around a whole program.
func (l *instance) hasEnoughReasons() bool {
	return len(l.obstacles) >= maxReasons || len(l.variables) > maxVariables
}

// text is the loop's source, from its keyword to the end of its last line.
func (l *instance) text() source.Tokens {
	return l.sources.from(l.start, l.loop.Start.Column, max(l.loop.End.Line, l.start.Line))
}

func (l *instance) contains(in *ir.Instr) bool { return l.loop.Contains(in.Block) }

// lineOf returns the place of an instruction, or failing that the loop's.
func (l *instance) lineOf(in *ir.Instr) Place { return cmp.Or(l.Line(in), l.start) }

// where spells a place for a message about this loop.
func (l *instance) where(at Place) string {
	if at.File == l.start.File {
		return fmt.Sprintf("line %d", at.Line)
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}

// checkStack refuses a loop whose locals may not fit on a worker thread's stack.
func (l *instance) checkStack() {
	used := map[*frame]int64{}
	for _, f := range l.frames {
		used[f] = used[f.parent]
		for _, in := range f.fn.Body().Instrs {
			if in.Op != ir.Alloca || f == l.root && !l.loop.Contains(in.Home()) {
				continue
			}
			if f == l.root && len(in.Args) > 0 && !strings.HasPrefix(in.Name, "%vla") {
				l.refuse(SideEffect, "memory from `alloca` at %s would not outlive the loop", l.where(l.lineOf(in)))
				return
			}
			if used[f] += in.Elem.Size; used[f] > maxBodyStackBytes {
				l.refuse(SideEffect, "with `%s` an iteration takes more than %d MiB of stack, which a worker thread may not have",
					originName(f.fn, flow.Origin{Root: flow.Root{Instr: in}, Offset: flow.AnyOffset}), maxBodyStackBytes>>20)
				return
			}
		}
	}
}

// isIterationLocal reports whether memory of the loop's function is born anew in each iteration.
func (l *instance) isIterationLocal(o flow.Origin) bool {
	if o.Instr != nil && o.Instr.Op == ir.Alloca {
		// Unnamed registers are the compiler's own, such as the one that steers cleanups.
		return l.loop.Contains(o.Instr.Home()) || o.Instr.Register && l.fn.Variable(o.Instr.Name) == nil
	}
	return o.Instr != nil && l.contains(o.Instr)
}
