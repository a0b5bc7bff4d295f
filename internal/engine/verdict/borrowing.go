package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// Borrower is a shared_ptr member that only ever gets copies of pointers which outlast the loop. Threads that make those
// copies fight over the reference counts, and a plain pointer would do.
type Borrower struct {
	Class, Member string
	// Copies are the operators that assign to it, and Files those that its units read.
	Copies []source.Position
	Files  []string
	field  field
}

// field is a member as the IR knows it.
type field struct {
	record string
	offset int64
}

func fieldAt(address ir.Value) field {
	if !isMember(address) {
		return field{}
	}
	return field{address.Instr.Elem.Text, address.Instr.Steps()[1].Index.Int}
}

// workPerCopy is the most work between two copies at which their counts still matter.
const workPerCopy = 10_000

// Borrowers returns those that the loop assigns to often.
func (s *Study) Borrowers() (found []*Borrower) {
	l := s.base
	l.Within(l.Budget, func() {
		lasting, copies := map[*ir.Instr]bool{}, map[field]uint64{}
		for f, call := range l.standardCalls() {
			if call.Direct().QualifiedName() != "std::shared_ptr::operator=" || len(call.Args) != 2 || fieldAt(call.Args[0]) == (field{}) {
				continue
			}
			if _, isKnown := lasting[call]; !isKnown || lasting[call] {
				lasting[call] = l.copiesLastingPointer(f, call)
			}
			for _, c := range f.contexts {
				if c.Calls[call] != nil {
					copies[fieldAt(call.Args[0])] += c.Calls[call].Entered
				}
			}
		}
		for at, count := range copies {
			if count*workPerCopy < s.engine.Loops[s.index].Work {
				continue
			}
			if b := l.borrowerAt(at, lasting); b != nil {
				found = append(found, b)
			}
		}
	})
	slices.SortFunc(found, func(x, y *Borrower) int { return x.Copies[0].Compare(y.Copies[0]) })
	return found
}

// copiesLastingPointer reports whether an assignment runs only under the loop, and copies a pointer from before it that no code in it replaces.
func (l *instance) copiesLastingPointer(f *frame, call *ir.Instr) bool {
	from := f.fn.Origins(call.Args[1])
	for inner := f; inner != l.root; inner = inner.parent {
		if slices.ContainsFunc(from, func(o flow.Origin) bool { return o.Instr != nil || o.Param != nil && o.Param.ByValue != nil }) {
			return false
		}
		from = inner.parent.fn.Lift(inner.call, from)
	}
	isElsewhere := slices.ContainsFunc(l.ContextsOf(f.fn.Function), func(c *profile.Context) bool { return c.Calls[call] != nil && l.frameOf[c] == nil })
	isReplaced := slices.ContainsFunc(l.dependenciesFrom(), func(d *profile.Dependency) bool {
		sink := l.locate(d.Sink)
		return d.Type == profile.RAW && sink != nil && sink.isUnder(f, call) && d.Sink.Instr.Type.Kind == ir.PointerType &&
			slices.ContainsFunc(sink.lift(sink.fn.Origins(d.Sink.Address)), func(o flow.Origin) bool { return slices.Contains(from, o) })
	})
	return strings.Contains(call.CalleeName(), "aSERK") && len(from) > 0 && len(l.sharedPart(from)) == len(from) && !isElsewhere && !isReplaced
}

// borrowerAt returns nil if the program does more with a member than to assign such pointers to it, and to follow or test it.
func (l *instance) borrowerAt(at field, lasting map[*ir.Instr]bool) *Borrower {
	name := strings.Trim(at.record, `%"`)
	b := &Borrower{Class: name[strings.LastIndexAny(name, ".:")+1:], field: at}
	for _, module := range l.Modules {
		for _, function := range module.Functions {
			for _, in := range function.Body().Instrs {
				if fieldAt(in.Value()) == at && slices.ContainsFunc(in.Users, func(user *ir.Instr) bool { return !l.noteBorrowing(b, user, lasting) }) {
					return nil
				}
			}
		}
		b.Files = append(b.Files, module.Read...)
	}
	if len(b.Copies) == 0 {
		return nil
	}
	return b
}

func (l *instance) noteBorrowing(b *Borrower, use *ir.Instr, lasting map[*ir.Instr]bool) bool {
	if use.Direct() == nil || !l.IsStandard(use.Direct()) || !strings.Contains(use.Direct().QualifiedName(), "shared_ptr") {
		return false
	}
	name := use.Direct().ShortName()
	switch {
	case len(use.Args) == 1:
		return slices.Contains([]string{"operator->", "operator*", "operator bool", "shared_ptr"}, name) || isDestructor(use)
	case len(use.Args) == 2 && fieldAt(use.Args[0]) == b.field && fieldAt(use.Args[1]) == b.field:
		return name == "operator=" || name == "shared_ptr"
	case lasting[use] && fieldAt(use.Args[0]) == b.field:
		at := l.positionOf(use)
		code := l.sources.file(at.File).Tokens
		operator, found := l.sources.file(at.File).TokenAt(at.Line, at.Column)
		b.Member, b.Copies = code.At(operator-1).Text, appendNew(b.Copies, at)
		return found && code[operator].Is("=")
	default:
		return false
	}
}
