package html

import (
	"fmt"
	"path"

	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

const (
	maxReasons = 10
	// A loop's card starts open from this share on, and in a program of few loops.
	openShare, fewLoops = 0.02, 12
)

// The verdicts, which are also classes in the style sheet.
const (
	parallel   = "parallel"
	sequential = "sequential"
	notRun     = "unrun"
)

// loop is one verdict.
type loop struct {
	verdict.Loop
	Anchor, Verdict, Seen string
	Share                 float64
	Open                  bool
	// Offers are the alternatives, of which a refused loop has none. Allow would free it.
	Offers          []*offer
	Allow           string
	Chosen, Applied bool
	Obstacles       []obstacle
	// Check says what became of the check of a loop's own directive.
	Check string
}

// obstacle is a reason with the two ends of its dependency, or with none.
type obstacle struct {
	verdict.Reason
	Ends []end
}

type end struct {
	verdict.Place
	Verb string
	// Anchor and Code are empty for a line that the page does not have.
	Anchor string
	Code   []span
}

// Name is the function, and the construct if that is not a loop.
func (l *loop) Name() string { return terminal.Subject(l.Function, l.Construct) }

// Where is the loop's position without its folders.
func (l *loop) Where() string { return shortPlace(l.Place) }

// Where is the access's position without its folders.
func (e end) Where() string { return shortPlace(e.Place) }

func shortPlace(at verdict.Place) string {
	return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
}

// describeLoops returns the loops in the analysis's order.
func describeLoops(a *pipeline.Analysis, tree *patch.Tree, files *shelf) ([]*loop, error) {
	loops := make([]*loop, len(a.Loops))
	for i, found := range a.Loops {
		l := &loop{Loop: found, Anchor: fmt.Sprintf("loop-%d", i), Verdict: sequential, Share: a.Weight(found), Allow: answer.ConsentFor(a, i)}
		if l.Seen = terminal.Evidence(answer.EvidenceOf(a, found)); found.Evidence.Entries == 0 {
			l.Verdict = notRun
		}
		hasMoreToSay := l.Verdict == sequential
		for _, s := range answer.SuggestionsFor(a, i) {
			o, err := describeOffer(files.project, a, tree, s)
			if err != nil {
				return nil, err
			}
			l.Verdict, l.Offers, l.Applied = parallel, append(l.Offers, o), l.Applied || o.Applied
			hasMoreToSay = o.Diff != nil || o.Evidence.Assumes != nil
		}
		l.Open = hasMoreToSay && (l.Share >= openShare || len(loops) <= fewLoops)
		if found.HasDirective() {
			c := answer.CheckOf(files.project, a, found)
			l.Verdict, l.Check, l.Open, found.Reasons = parallel, terminal.CheckSummary(c), c != nil && len(c.Findings) > 0, nil
		}
		for _, reason := range answer.First(found.Reasons, maxReasons) {
			if l.Offers != nil {
				reason.Hint = "" // The rewrite has done that.
			}
			l.Obstacles = append(l.Obstacles, describeObstacle(reason, files))
		}
		loops[i] = l
	}
	return loops, nil
}

func describeObstacle(reason verdict.Reason, files *shelf) obstacle {
	o, d := obstacle{Reason: reason}, reason.Dependency
	if d == nil || d.Source.File == "" || d.Sink.File == "" {
		return o
	}
	first, second := terminal.Accesses(d.Type)
	o.Ends = []end{{Place: d.Source, Verb: first}, {Place: d.Sink, Verb: second}}
	for i, e := range o.Ends {
		o.Ends[i].Anchor, o.Ends[i].Code = files.open(e.File).cite(e.Line)
	}
	return o
}
