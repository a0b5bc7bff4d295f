package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// Sequence is some statements in a row whose costly calls do not depend on each other.
type Sequence struct {
	*Code
	Statements []source.Statement
	// Calls has an empty Type for a function that returns nothing.
	Calls []Call
	// Assumes is empty if the code proves that.
	Assumes []string
}

// costlyCall is a call with the scan of it, and the statement that holds it.
type costlyCall struct {
	in        *ir.Instr
	scan      *instance
	statement source.Statement
}

// statementAt returns the simple statement of a block that holds an offset.
func statementAt(file *source.File, offset int) (source.Statement, bool) {
	code := file.Tokens
	at, _ := file.TokenFrom(offset)
	open := code.Enclosing(at)
	for open >= 0 && !code[open].Is("{") {
		open = code.Enclosing(open)
	}
	block, ok := code.Statement(open)
	at = slices.IndexFunc(block.Parts, func(s source.Statement) bool { return s.Holds(offset) })
	if !ok || at < 0 || len(block.Parts[at].Parts) > 0 {
		return source.Statement{}, false
	}
	return block.Parts[at], true
}

// sequencesIn lists only those that are independent, since most calls follow one another for a reason.
func (e *Engine) sequencesIn(f *ir.Function) (found []*construct) {
	a := e.analyzer
	costly := slices.DeleteFunc(slices.Clone(f.Body().Instrs), func(in *ir.Instr) bool {
		if in.Op != ir.Call || a.Line(in).File == "" {
			return true
		}
		work, entered := a.callWork(in)
		return !a.isHot(work) || work/max(entered, 1) < leastTaskWork
	})
	if len(costly) < 2 || a.Of(f).Recurs() {
		return nil
	}
	var row []costlyCall
	var assumes []string
	finish := func() {
		if len(row) > 1 {
			found = append(found, e.newSequence(row, assumes)...)
		}
		row, assumes = nil, nil
	}
	for _, in := range costly {
		l := a.scanCalls(f, []*ir.Instr{in}, false)
		file := a.sources.file(l.start.File)
		s, ok := statementAt(file, l.offsetOf(in))
		if !ok || len(l.obstacles) > 0 {
			finish()
			continue
		}
		next, isApart := costlyCall{in, l, s}, false
		if len(row) > 0 {
			last := row[len(row)-1].statement
			follows := last.Start() == s.Start() || len(file.Between(last.End(), s.Start())) == 0
			a.Within(a.Budget, func() { isApart = follows && e.isApart(row, next, &assumes) })
		}
		if !isApart {
			finish()
		}
		row = append(row, next)
	}
	finish()
	return found
}

// leastTaskWork is what a call must do to repay waking a thread several times over.
const leastTaskWork = 50_000

// isApart reports whether a call can run beside some earlier ones, and ahead of the rest of their statements. It adds what that assumes.
func (e *Engine) isApart(row []costlyCall, next costlyCall, assumes *[]string) bool {
	l, code := next.scan, e.codeOf(next.scan)
	always := func(ir.Value) bool { return true }
	var added []string
	for _, earlier := range row {
		if l.wasSeenToDepend(earlier.in, next.in) {
			return false
		}
		for _, x := range earlier.scan.accesses {
			for _, y := range l.accesses {
				if l.Spend(1); !x.writes && !y.writes || x.tag.Excludes(y.tag) || l.aliasOf(x.shared, y.shared) == flow.NoAlias {
					continue
				}
				write := x
				if !x.writes {
					write = y
				}
				isFixed := write.address.Type == nil || l.isOnePlace(write.frame, write.address, always)
				if l.wasPassed(x.shared, y.shared) && (isFixed && write.in.Op != ir.Call || !x.ran || !y.ran || isHashed(write.address, 0)) {
					return false
				}
				added = appendNew(added, fmt.Sprintf("on other input too, no call uses a part of %s that another one writes", l.nameOf(write)))
			}
		}
		if earlier.statement.Start() != next.statement.Start() && code.restConflicts(earlier, next) {
			return false
		}
	}
	for _, sentence := range slices.Concat(added, row[0].scan.assumes, l.assumes) {
		*assumes = appendNew(*assumes, sentence)
	}
	return true
}

// restConflicts reports whether what an earlier statement does besides its call must come before a later call, or that one's arguments after the earlier call.
func (c *Code) restConflicts(earlier, later costlyCall) bool {
	l := c.base
	conflicts := func(call *ir.Instr, s source.Statement, own *ir.Instr) bool {
		reads, writes := l.fn.Touches(call)
		return slices.ContainsFunc(c.instrsIn(Range{s.Start(), s.End()}), func(in *ir.Instr) bool {
			if in == own {
				return false
			}
			read, written := l.fn.Touches(in)
			written = slices.DeleteFunc(slices.Clone(written), func(o flow.Origin) bool { return o.Errno || o.Global != nil && !l.IsProjectGlobal(o.Global) })
			return l.OwnHazard(in) != nil && l.OwnHazard(in).Kind != flow.DoesIO ||
				l.aliasOf(written, slices.Concat(reads, writes)) != flow.NoAlias || l.aliasOf(read, l.sharedPart(writes)) != flow.NoAlias
		})
	}
	return conflicts(later.in, earlier.statement, earlier.in) || conflicts(earlier.in, later.statement, later.in)
}

// wasSeenToDepend reports whether the run had a dependency from under one call to under a later one.
func (l *instance) wasSeenToDepend(earlier, later *ir.Instr) bool {
	isUnder := func(end profile.Access, call *ir.Instr) bool {
		c := end.Context
		for c != nil && c.Call != call {
			c = c.Parent
		}
		return c != nil
	}
	return slices.ContainsFunc(l.Dependencies, func(d profile.Dependency) bool {
		return d.Carrier == nil && !d.Sink.IsBirth() && isUnder(d.Sink, later) && isUnder(d.Source, earlier) && len(l.sharedPart(l.memoryOf(d.Sink))) > 0
	})
}

func (e *Engine) newSequence(row []costlyCall, assumes []string) []*construct {
	l := row[0].scan
	s := &Sequence{Code: e.codeOf(l), Assumes: assumes}
	var calls []*ir.Instr
	for _, call := range row {
		if len(s.Statements) == 0 || s.Statements[len(s.Statements)-1].Start() != call.statement.Start() {
			s.Statements = append(s.Statements, call.statement)
		}
		described := Call{At: l.offsetOf(call.in)}
		if callees := l.Target(call.in).Functions; len(callees) > 0 && callees[0].ResultVariable() != nil {
			described.Type = l.typeOf(callees[0].ResultVariable())
		}
		calls, s.Calls = append(calls, call.in), append(s.Calls, described)
	}
	slices.SortFunc(s.Calls, func(x, y Call) int { return x.At - y.At })
	c := e.analyzer.startingAt(Calls, spanOf(l.start.File, s.File, s.Statements[0].Start(), row[len(row)-1].statement.End()), calls)
	if c.Evidence.Iterations = c.Evidence.Entries * uint64(len(row)); !c.settle(l, "the calls follow one another, which takes tasks and not a loop's pragma") {
		return nil
	}
	c.sequence = s
	return []*construct{c}
}

func spanOf(name string, file *source.File, start, end int) source.Span {
	return source.Span{Position: source.At(name, file.Line(start), file.Column(start)), EndLine: file.Line(end)}
}
