package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

var errnoRoot = flow.Root{Errno: true}

// findErrnoReads lists where the project's own code looks at errno.
func (a *analyzer) findErrnoReads() []*ir.Instr {
	var found []*ir.Instr
	for _, f := range slices.Concat(a.Mentioning("__errno_location"), a.Mentioning("__error"), a.Mentioning("perror")) {
		if !a.IsUser(f) {
			continue
		}
		for _, in := range f.Body().Instrs {
			if in.Op == ir.Load && reads(a.Of(f), in, errnoRoot) || in.CalleeName() == "perror" {
				found = appendNew(found, in)
			}
		}
	}
	return found
}

// checkErrno refuses a loop whose errno outlives an iteration. Each thread has its own.
func (l *instance) checkErrno() {
	at := slices.IndexFunc(l.instrs, func(in *ir.Instr) bool { return l.SetsErrno(in) || writes(l.fn, in, errnoRoot) })
	for _, read := range l.errnoReads {
		inLoop := slices.Contains(l.statement, read) && (l.contains(read) || l.partOf(located{l.root, read}) == Tail) ||
			slices.ContainsFunc(l.frames[1:], func(f *frame) bool { return f.fn.Function == read.Function() })
		if at < 0 && !inLoop || !l.isTentative && !l.mayGetErrnoFromElsewhere(read, inLoop) {
			continue
		}
		if at < 0 {
			l.refuse(SideEffect, "`errno` is read at %s, and each thread has its own", l.where(l.lineOf(read)))
		} else {
			l.refuse(SideEffect, "the call%s at %s may set `errno`, which is read at %s; each thread has its own",
				ofCallee(l.instrs[at]), l.where(l.lineOf(l.instrs[at])), l.where(l.lineOf(read)))
		}
		return
	}
}

// mayGetErrnoFromElsewhere reports whether a read may see what the loop, or another of its iterations, left.
func (l *instance) mayGetErrnoFromElsewhere(read *ir.Instr, inLoop bool) bool {
	f, ran := l.Of(read.Function()), l.Ran(read)
	if !ran && f.Ignorable(read.Block) {
		return false
	}
	callers := map[*ir.Instr]bool{}
	for _, c := range l.root.contexts {
		for ; c != nil; c = c.Parent {
			callers[c.Call] = true
		}
	}
	exposed := false
	reachedEntry := searchBack(read, func(in *ir.Instr) bool {
		if in.Op == ir.Store && writes(f, in, errnoRoot) {
			return false
		}
		// An error path that did not run reports the failure of the call before it.
		if in.Op == ir.Call && !ran && (l.Target(in).Unknown || l.Target(in).Model.Has(libmodel.IO) || l.SetsErrno(in)) &&
			!callers[in] && (inLoop || f != l.fn || !l.contains(in)) {
			return false
		}
		exposed = exposed || callers[in] || in == l.loop.Header.Instrs[0]
		return !exposed
	})
	// At its entry a function inherits errno from callers that may have run the loop.
	return exposed || reachedEntry && f.Name != "main"
}

// errnoSource returns the first part whose errno a deferred tail may report, which is the Tail if none has to be handed on.
func (l *instance) errnoSource() Part {
	if !l.scheme.Deferred {
		return Tail
	}
	from := Tail
	for _, report := range l.statement {
		if l.partOf(located{l.root, report}) != Tail || !slices.ContainsFunc(l.errnoReads, func(read *ir.Instr) bool {
			return read == report || report.Op == ir.Call && report.Direct() != nil && report.Direct().Name == read.Function().Name
		}) {
			continue
		}
		searchBack(report, func(in *ir.Instr) bool {
			sets := in != report && (l.SetsErrno(in) || writes(l.fn, in, errnoRoot) || in.Op == ir.Call && (l.Target(in).Unknown || l.HazardOf(in) != nil))
			if sets && l.contains(in) {
				from = min(from, l.partOf(located{l.root, in}))
			}
			return (!sets || !l.contains(in)) && in != l.loop.Header.Instrs[0]
		})
	}
	return from
}
