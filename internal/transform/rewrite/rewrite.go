// Package rewrite frees a loop that one pragma cannot, by changing a few lines around and within it.
//
// A plan starts as one pragma. The engine judges it, each obstacle gets the transform that removes it,
// and the engine judges again, until none is left. So transforms only propose, and the engine decides.
// The text comes last: it is the file's own, moved and indented as little as possible.
package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
)

// The names of the transforms.
const (
	Ordered        = "ordered"
	BatchedResults = "batched_results"
	BufferedOutput = "buffered_output"
	OwnFiles       = "own_files"
	BatchedInput   = "batched_input"
	PrivateCopy    = "private_copy"
	UserReduction  = "user_reduction"
	ArrayReduction = "array_reduction"
	Atomic         = "atomic"
	Collect        = "collect"
	CountedLoop    = "counted_loop"
	Guard          = "guard"
	PlainPointer   = "plain_pointer"
	KeptException  = "kept_exception"
	KeptFailure    = "kept_failure"
	RandomStreams  = "random_streams"
	Tasks          = "tasks"
)

// Edit replaces some bytes of a file.
type Edit struct {
	verdict.Range
	Text string
}

// Proposal is a rewrite that the engine has passed, and that is yet to be compiled and run.
type Proposal struct {
	// Loop is an index in the engine's loops, and Subject the code that the rewrite is about.
	Loop    int
	Subject verdict.Range
	// Variant tells a loop's alternatives apart, also from one analysis to the next.
	Variant string
	Steps   []patch.Step
	// Edits holds those of each file, in no order.
	Edits     map[string][]Edit
	Directive string
	Pragma    verdict.Pragma
	Evidence  verdict.Evidence
	// ChangesOutput is set when it needs the user's consent.
	ChangesOutput bool
	// Excludes holds the other loops that must then stay as they are.
	Excludes []int
	// Round is 1 for a proposal that counts only if none of round 0 passes. IsImplied marks one that passes if the last of its round does.
	Round     int
	IsImplied bool
}

// Rewriter makes the proposals for one analysis.
type Rewriter struct {
	engine *verdict.Engine
	// file returns a file of the project, or nil for one that must not be changed.
	file func(name string) *source.File
	// taken holds the new names of each function, so that rewrites of two of its loops can go together.
	taken map[[2]string][]string
}

// New returns a Rewriter. file returns a file of the project, or nil for one that must not be changed.
func New(engine *verdict.Engine, file func(name string) *source.File) *Rewriter {
	return &Rewriter{engine, file, map[[2]string][]string{}}
}

// strategies are the ways to choose among transforms, the likeliest to give a short patch first.
var strategies = []strategy{{sums: true}, {}, {defers: true}, {postpones: true}, {defers: true, testsLate: true}, {sums: true, draws: true}}

// Propose returns the alternatives for a loop or another construct that has no pragma. Without any, it may say why.
func (r *Rewriter) Propose(index int) (proposals []Proposal, refusal string) {
	switch recursive, sequence, functor := r.engine.Construct(index); {
	case recursive != nil:
		return r.proposeTasks(index, recursive)
	case sequence != nil:
		return r.proposeSequence(index, sequence)
	case functor != nil:
		return r.proposeLoop(index, functor)
	case r.engine.Loops[index].Construct != "":
		return nil, ""
	default:
		return r.proposeForLoop(index), ""
	}
}

// proposeForLoop offers those that change the output only where there is no other.
func (r *Rewriter) proposeForLoop(index int) (proposals []Proposal) {
	l := r.readLoop(index)
	if l == nil {
		return nil
	}
	function := [2]string{l.name, r.engine.Loops[index].Function}
	var names []string
	for _, s := range strategies {
		// An ordered region makes a thread wait for a slow iteration before it, which a batch does not.
		if (s.draws || s.postpones || s.testsLate) && len(proposals) > 0 || s.defers && l.grain >= orderedGrain && slices.ContainsFunc(proposals, func(p Proposal) bool { return !p.has(Ordered) }) {
			continue
		}
		p := l.search(s)
		if opened := l.withinTry(); p == nil && s.defers && opened != l {
			p = opened.search(s)
		}
		if p == nil {
			continue
		}
		// The first plan also comes with plain pointers, and that form is measured first.
		forms := [][]*verdict.Borrower{nil}
		if len(proposals) == 0 && l.study.CXX {
			forms = [][]*verdict.Borrower{l.study.Borrowers(), nil}
		}
		for _, p.borrowers = range forms {
			editor := newEditor(r.file, l.name, l.study.CXX, r.taken[function])
			proposal, ok := p.write(editor)
			if ok && !slices.ContainsFunc(proposals, func(known Proposal) bool { return known.Variant == proposal.Variant }) {
				proposals, names = append(proposals, proposal), append(names, editor.invented...)
			}
		}
	}
	r.taken[function] = append(r.taken[function], names...)
	// On short iterations an ordered region costs more than they do.
	isSlow := func(p Proposal) bool { return l.grain < orderedGrain && p.has(Ordered) }
	if slices.ContainsFunc(proposals, func(p Proposal) bool { return !isSlow(p) }) {
		proposals = slices.DeleteFunc(proposals, isSlow)
	}
	// Where there is a batch anyway, its tails are better run after it.
	slices.SortStableFunc(proposals, func(x, y Proposal) int {
		return vote(x.has(BatchedInput) && x.has(Ordered)) - vote(y.has(BatchedInput) && y.has(Ordered))
	})
	return proposals
}

func (p Proposal) has(name string) bool {
	return slices.ContainsFunc(p.Steps, func(step patch.Step) bool { return step.Name == name })
}

// Apply returns a text with some edits, which must not overlap.
func Apply(text string, edits []Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var result strings.Builder
	at := 0
	for _, e := range edits {
		result.WriteString(text[at:max(at, e.Start)])
		result.WriteString(e.Text)
		at = max(at, e.End)
	}
	return result.String() + text[at:]
}
