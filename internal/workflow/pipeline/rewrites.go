package pipeline

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/transform/rewrite"
)

const (
	// A loop is rewritten without a request from this share of the work or the time on.
	rewriteShare = 0.05
	// A loop of this many iterations keeps the threads busy, so that those within it need no rewrite.
	enoughIterations = 16
)

// thirdPartyFolders hold code that the user would rather not change.
var thirdPartyFolders = []string{"third_party", "third-party", "thirdparty", "3rdparty", "vendor", "extern", "external", "deps", "_deps", "subprojects"}

func isThirdParty(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool { return slices.Contains(thirdPartyFolders, strings.ToLower(folder)) })
}

// candidate is a rewrite that has no id yet.
type candidate struct {
	Suggestion
	variant   string
	round     int
	isImplied bool
	// blocks holds the other loops that must stay as they are.
	blocks []int
}

// rewriting finds the rewrites of one analysis.
type rewriting struct {
	*trials
	analysis *Analysis
	rewriter *rewrite.Rewriter
	passed   []*candidate
}

// rewrite returns the rewrites that pass their trials. It takes the outermost loops first, and goes inward where those stay serial.
func (b *build) rewrite(ctx context.Context, a *Analysis, engine *verdict.Engine, texts *texts) ([]*candidate, error) {
	r := rewriting{trials: &trials{build: b, texts: texts, analysis: a}, analysis: a, rewriter: rewrite.New(engine, texts.patchableFile)}
	var waiting []int
	for i, loop := range a.Loops {
		if loop.Pragma == nil && (max(a.Share(loop), a.Weight(loop)) >= rewriteShare || r.isRequested(i)) {
			waiting = append(waiting, i)
		}
	}
	// The hottest get the plainest names.
	slices.SortStableFunc(waiting, func(i, j int) int { return cmp.Compare(a.Loops[j].Work, a.Loops[i].Work) })
	for len(waiting) > 0 && ctx.Err() == nil {
		var candidates []*candidate
		wave := slices.DeleteFunc(slices.Clone(waiting), func(i int) bool {
			return slices.ContainsFunc(a.Loops[i].Inside, func(outer int) bool {
				return slices.Contains(waiting, outer) && !slices.Contains(a.Loops[outer].Inside, i)
			})
		})
		if len(wave) == 0 {
			wave = slices.Clone(waiting)
		}
		for _, i := range wave {
			if r.isRequested(i) || !r.isServed(i) {
				candidates = append(candidates, r.propose(i)...)
			}
		}
		waiting = slices.DeleteFunc(waiting, func(i int) bool { return slices.Contains(wave, i) })
		for round := range 2 {
			if err := r.admit(ctx, slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.round != round || r.hasPassed(c.Loop) })); err != nil {
				return nil, err
			}
		}
	}
	return r.passed, ctx.Err()
}

// admit tries some candidates, and keeps those that pass. A loop's reasons say what became of the others.
func (r *rewriting) admit(ctx context.Context, candidates []*candidate) error {
	faults, err := r.try(ctx, slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.isImplied }))
	if err != nil {
		return err
	}
	for i, c := range candidates {
		tried := candidates[i+slices.IndexFunc(candidates[i:], func(other *candidate) bool { return !other.isImplied })]
		dropped := *patch.Refusal("a rewrite ("+strings.Join(c.Rewrite.Names(), ", ")+") was tried and dropped: "+faults[tried], "")
		switch loop := &r.analysis.Loops[c.Loop]; {
		case faults[tried] == "":
			c.Offer.Evidence = tried.Offer.Evidence
			r.passed = append(r.passed, c)
		case loop.Construct != "" && c.round == 0:
			loop.Reasons = []verdict.Reason{dropped}
		case c == tried && loop.Construct != "":
			loop.Reasons = slices.Insert(slices.DeleteFunc(loop.Reasons, func(reason verdict.Reason) bool { return reason.Kind == verdict.NotCanonical }), 0, dropped)
		case c == tried:
			loop.Reasons = append(loop.Reasons, dropped)
		}
	}
	return nil
}

func (r *rewriting) hasPassed(loop int) bool {
	return slices.ContainsFunc(r.passed, func(c *candidate) bool { return c.Loop == loop })
}

func (r *rewriting) isRequested(index int) bool {
	return slices.Contains(r.Rewrite, r.analysis.Loops[index].Place)
}

// isServed reports whether loops around one, which hold most of its work, have suggestions and enough iterations.
func (r *rewriting) isServed(index int) bool {
	loops := r.analysis.Loops
	return slices.ContainsFunc(loops[index].Inside, func(i int) bool {
		outer := loops[i]
		isParallel := outer.Pragma != nil || r.hasPassed(i)
		return isParallel && outer.Evidence.Iterations >= enoughIterations*outer.Evidence.Entries && 10*outer.Work >= 9*loops[index].Work
	})
}

func (r *rewriting) propose(index int) (candidates []*candidate) {
	a, loop := r.analysis, &r.analysis.Loops[index]
	proposals, refusal := r.rewriter.Propose(index)
	if len(proposals) == 0 && refusal != "" {
		loop.Reasons = []verdict.Reason{{Kind: verdict.StaticDependency, Message: refusal}}
	}
	for _, p := range proposals {
		p.Evidence.AssumeUnseenAlike()
		files := slices.Sorted(maps.Keys(p.Edits))
		switch {
		case p.ChangesOutput && !slices.Contains(r.Allow, rewrite.RandomStreams):
			a.Withheld = append(a.Withheld, Withheld{Loop: index, Allow: rewrite.RandomStreams})
			return candidates
		case slices.ContainsFunc(files, isThirdParty) && !r.isRequested(index):
			loop.Reasons[0].Hint = "this is third-party code, so lathe rewrites it only on request. " + p.Steps[0].Says
			return candidates
		}
		change := &patch.Rewrite{Steps: p.Steps}
		for _, file := range files {
			text, subject := r.texts.source(file), p.Subject
			if file != loop.File {
				subject = verdict.Range{}
			}
			change.Hunks = append(change.Hunks, text.HunksTo(file, rewrite.Apply(text.Text, p.Edits[file]), subject.Start, subject.End)...)
		}
		candidates = append(candidates, &candidate{variant: p.Variant, round: p.Round, isImplied: p.IsImplied, blocks: p.Excludes, Suggestion: Suggestion{
			Loop: index, Offer: &Offer{Pragma: p.Pragma, Evidence: p.Evidence, ChangesOutput: p.ChangesOutput},
			Patch: patch.Patch{Span: source.Span{Position: loop.Position, EndLine: max(loop.Line, loop.EndLine)},
				Base: r.texts.source(loop.File).Hash(), Directive: p.Directive, Rewrite: change},
		}})
	}
	return candidates
}

// clashes reports whether two suggestions cannot be in place together.
func (c *candidate) clashes(other *candidate, texts *texts) bool {
	return c.Loop == other.Loop || slices.Contains(c.blocks, other.Loop) || slices.Contains(other.blocks, c.Loop) ||
		c.File == other.File && c.Line <= other.EndLine && other.Line <= c.EndLine || c.touches(other, texts) || other.touches(c, texts)
}

// touches reports whether a rewrite changes the other's loop, or lines that the other changes in another way.
func (c *candidate) touches(other *candidate, texts *texts) bool {
	return c.Rewrite != nil && slices.ContainsFunc(c.Rewrite.Hunks, func(h patch.Hunk) bool {
		text, end := texts.source(h.File), h.Start+len(h.Before)
		if h.File == other.File && h.Start < text.LineStart(other.EndLine+1) && text.LineStart(other.Line) < end {
			return true
		}
		return other.Rewrite != nil && slices.ContainsFunc(other.Rewrite.Hunks, func(o patch.Hunk) bool {
			return o.File == h.File && o != h && o.Start < end && h.Start < o.Start+len(o.Before)
		})
	})
}

// addRewrites makes suggestions of rewrites. A loop's first has the loop's id, and lends it its verdict.
func (a *Analysis) addRewrites(rewrites []*candidate, ids []int, registry *idRegistry, texts *texts) {
	all := slices.Clone(rewrites)
	for _, s := range a.Suggestions {
		all = append(all, &candidate{Suggestion: s})
	}
	for _, c := range rewrites {
		if loop := &a.Loops[c.Loop]; loop.Pragma == nil {
			c.ID, loop.Pragma, loop.Evidence = ids[c.Loop], &c.Offer.Pragma, c.Offer.Evidence
		} else {
			c.ID = registry.alternative(ids[c.Loop], c.variant)
		}
	}
	for _, c := range rewrites {
		for _, other := range all {
			if other != c && c.clashes(other, texts) {
				c.Offer.Excludes = append(c.Offer.Excludes, other.ID)
			}
		}
		slices.Sort(c.Offer.Excludes)
		a.Suggestions = append(a.Suggestions, c.Suggestion)
	}
}
