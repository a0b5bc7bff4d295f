package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/engine/profile"
	"lathe/internal/engine/team"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/check"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

// The rewrites of OpenMP that a program has already.
const (
	MoveOutward    = "move_outward"
	ChangeSchedule = "change_schedule"
)

// leastRetunedShare is the part of the work below which a loop's directive is left as it is.
const leastRetunedShare = 0.05

// Retunes reports whether a suggestion changes a directive that the program has, so that its loop is parallel without it too.
func (s Suggestion) Retunes() bool {
	return slices.Contains(s.Rewrite.Names(), MoveOutward) || slices.Contains(s.Rewrite.Names(), ChangeSchedule)
}

// CheckOf returns the verdict on the construct in which a loop's own directive ran, or nil. A fault goes before the others.
func (a *Analysis) CheckOf(loop verdict.Loop) *team.Construct {
	if !loop.HasDirective() {
		return nil
	}
	return constructAt(a.Checks, source.Place{File: loop.File, Line: loop.Existing.Line})
}

func constructAt(constructs []team.Construct, at source.Place) *team.Construct {
	for i, c := range constructs {
		if c.Place == at || slices.Contains(c.Inner, at) {
			return &constructs[i]
		}
	}
	return nil
}

// isUsersOwn reports whether a text that was compiled is that of a file in the project, so that a patch of it would last.
func isUsersOwn(p *project.Project, file string, compiled []byte) bool {
	path, _ := filepath.EvalSymlinks(p.Path(file))
	own, err := os.ReadFile(path)
	_, inside := p.Relative(path)
	return err == nil && inside && bytes.Equal(own, compiled)
}

// retuning is a suggestion in the making, for a loop whose directives lie on some lines.
type retuning struct {
	Suggestion
	lines []int
	// added is where its new directive lies in the analysed text.
	added int
}

// retune checks the loops that have directives, and suggests moving those outwards or changing their schedules.
func (b *build) retune(ctx context.Context, a *Analysis, units []*profile.Module) error {
	if !slices.ContainsFunc(a.Loops, func(loop verdict.Loop) bool { return loop.Existing != nil }) {
		return nil
	}
	checked, err := check.Run(ctx, b.project, check.Options{Config: b.Config, Timeout: b.Timeout, Sample: b.sample(a)})
	if err != nil {
		a.Warnings = append(a.Warnings, "the program's own OpenMP could not be checked: "+err.Error())
		return ctx.Err()
	}
	if a.Checks = checked.Constructs; checked.Count(team.Fault) > 0 {
		first := a.Checks[0]
		a.Warnings = append(a.Warnings, fmt.Sprintf("the program's own OpenMP has a fault at %s:%d: %s", first.File, first.Line, first.Findings[0].Message))
	}
	if checked.Run.TimedOut {
		a.Warnings = append(a.Warnings, fmt.Sprintf("the check of the program's own OpenMP saw only the first %v of its run", b.sample(a).Round(time.Second)))
	}
	if !slices.ContainsFunc(units, func(unit *profile.Module) bool { return slices.ContainsFunc(unit.Flags, verdict.EnablesOpenMP) }) {
		a.Warnings = append(a.Warnings, "the program has OpenMP directives, which the analysed build ignores. lathe measures it with -fopenmp: add that to your own build")
	}
	sources := map[string]*patch.Source{}
	var offers []retuning
	for i, loop := range a.Loops {
		if text := checked.Sources[loop.File]; loop.Existing != nil && a.Share(loop) >= leastRetunedShare && isUsersOwn(b.project, loop.File, text) {
			sources[loop.File] = cmp.Or(sources[loop.File], patch.NewSource(text))
			if offer, ok := a.retuningOf(i, sources[loop.File]); ok {
				offers = append(offers, offer)
			}
		}
	}
	var passed []retuning
	for len(offers) > 0 {
		var together, later []retuning
		for _, offer := range offers {
			if slices.ContainsFunc(together, offer.overlaps) {
				later = append(later, offer)
			} else {
				together = append(together, offer)
			}
		}
		if together, err = b.tryRetunings(ctx, a, together, sources, units); err != nil {
			return err
		}
		passed, offers = append(passed, together...), later
	}
	return b.addRetunings(a, passed, sources)
}

func (r retuning) overlaps(other retuning) bool {
	return r.File == other.File && slices.ContainsFunc(r.lines, func(line int) bool { return slices.Contains(other.lines, line) })
}

func (a *Analysis) retuningOf(index int, s *patch.Source) (retuning, bool) {
	loop := a.Loops[index]
	r := retuning{Suggestion: Suggestion{Loop: index}}
	var text string
	var step patch.Step
	if existing := loop.Existing; existing.Pragma != nil {
		r.lines, r.added, r.Offer = existing.Inner, loop.Line, &Offer{Pragma: *existing.Pragma, Evidence: existing.Evidence}
		r.Offer.Pragma.Latitude = verdict.Latitude{}
		loop.Pragma = existing.Pragma
		text, r.Directive = movedOutward(s, loop)
		step = patch.Step{Name: MoveOutward, Says: "Moves the directive to this outer loop, whose iterations are independent too, so that the threads start less often."}
	} else if c := a.CheckOf(loop); c != nil && c.Verdict == team.Clean && len(c.Assumes) == 0 {
		r.lines, r.added, r.Offer = []int{existing.Line}, existing.Line, &Offer{Evidence: loop.Evidence}
		r.Offer.Evidence.Basis = verdict.Observed
		r.Offer.Evidence.Assumes = []string{"the loop's own directive is right on other inputs too"}
		text, r.Directive = rescheduled(s, loop, &r.Offer.Pragma)
		step = patch.Step{Name: ChangeSchedule, Says: "Shares the iterations out in another way. The check found that none depends on another."}
	}
	if text == "" {
		return r, false
	}
	r.Span, r.Base = loop.Span, s.Hash()
	r.Rewrite = &patch.Rewrite{Steps: []patch.Step{step}, Hunks: s.HunksTo(loop.File, text, s.LineStart(r.added), s.LineStart(loop.EndLine+1))}
	return r, true
}

// movedOutward returns the source with the loop's Pragma in place of the directives inside it, or "".
func movedOutward(s *patch.Source, loop verdict.Loop) (text, directive string) {
	text = s.Text
	for _, line := range slices.Backward(loop.Existing.Inner) {
		_, t := team.DirectiveAt(s.File, line)
		if t.Text == "" {
			return "", ""
		}
		text = text[:s.LineStart(line)] + text[s.LineStart(s.Line(t.End()-1)+1):]
	}
	bare := patch.NewSource([]byte(text))
	p, refusal := bare.Patch(loop)
	if refusal != nil {
		return "", ""
	}
	moved, _ := bare.Render(p) // It is empty after an error.
	return string(moved), p.Directive
}

// rescheduled returns the source with a dynamic schedule for a static one, or the reverse, or "". It describes the new directive in pragma.
func rescheduled(s *patch.Source, loop verdict.Loop, pragma *verdict.Pragma) (text, directive string) {
	const chunkWork, chunksWanted = 4096, 64
	d, _ := team.DirectiveAt(s.File, loop.Existing.Line)
	// With these, what a thread computes may depend on which iterations it gets, or in which order.
	dependsOnShare := slices.ContainsFunc(d.Clauses(), func(name string) bool {
		return slices.Contains([]string{"firstprivate", "linear", "copyin", "nowait"}, name)
	}) ||
		slices.ContainsFunc(s.From(loop.Line, loop.Column, loop.EndLine), func(t source.Token) bool { return strings.HasPrefix(t.Text, "omp_") })
	old := d.Arguments("schedule")
	if d.Name() != "parallel for" && d.Name() != "for" || dependsOnShare || old == "runtime" {
		return "", ""
	}
	schedule, iterations := "schedule(static)", max(loop.Evidence.Iterations, 1)
	if !strings.Contains(old, "dynamic") && !strings.Contains(old, "guided") {
		chunk := min(chunkWork/max(loop.Work/iterations, 1), iterations/max(loop.Evidence.Entries, 1)/chunksWanted)
		if schedule = "schedule(dynamic)"; chunk > 1 {
			schedule = fmt.Sprintf("schedule(dynamic, %d)", 1<<bits.Len64(chunk-1))
		}
	}
	d = d.Without("schedule").With(schedule)
	pragma.Reduces = slices.Contains(d.Clauses(), "reduction")
	pragma.Rounds, pragma.Clauses = pragma.Reduces, []string{schedule}
	return team.Apply(loop.File, s.Text, []team.Edit{{Place: source.Place{File: loop.File, Line: loop.Existing.Line}, Text: d.Text}}), d.String()
}

// tryRetunings returns those that compile with both compilers, and that the check finds clean. None of them overlap.
func (b *build) tryRetunings(ctx context.Context, a *Analysis, offers []retuning, sources map[string]*patch.Source, modules []*profile.Module) ([]retuning, error) {
	var units []patch.Unit
	for _, m := range modules {
		unit := patch.Unit{Source: m.Source, Dir: m.Dir, CXX: m.CXX, Flags: m.Flags}
		for _, offer := range offers {
			if slices.Contains(a.Loops[offer.Loop].Units, m.ID) {
				unit.Patches = append(unit.Patches, offer.Patch)
			}
		}
		if len(unit.Patches) > 0 {
			units = append(units, unit)
		}
	}
	unprofiled, err := b.session.Unhooked()
	if err != nil {
		return nil, err
	}
	refusals, err := patch.Checker{Unprofiled: unprofiled, Scratch: b.scratch, Clang: b.clang, Env: b.project.Env, Timeout: b.Timeout, Sources: sources}.Check(ctx, units)
	offers = slices.DeleteFunc(offers, func(offer retuning) bool { return refusals[offer.Patch] != nil })
	if err != nil || len(offers) == 0 {
		return nil, err
	}
	var patches []patch.Patch
	for _, offer := range offers {
		patches = append(patches, offer.Patch)
	}
	overlay := map[string][]byte{}
	for file, own := range patch.ByFile(patches) {
		if overlay[file], err = sources[file].RenderAs(file, own); err != nil {
			return nil, err
		}
	}
	trial, err := check.Run(ctx, b.project, check.Options{Config: b.Config, Overlay: overlay, Timeout: b.Timeout, Sample: b.sample(a)})
	if err != nil || trial.Run.Code != 0 && !trial.Run.TimedOut {
		return nil, ctx.Err()
	}
	return slices.DeleteFunc(offers, func(offer retuning) bool {
		c := constructAt(trial.Constructs, source.Place{File: offer.File, Line: offer.lineAmong(patches, sources[offer.File])})
		return c == nil || c.Verdict != team.Clean
	}), nil
}

// lineAmong returns where the new directive lies once some patches are in place.
func (r retuning) lineAmong(patches []patch.Patch, s *patch.Source) int {
	line := r.added
	for _, p := range patches {
		for _, h := range p.Rewrite.Hunks {
			if p.Rewrite != r.Rewrite && h.File == r.File && h.Start < s.LineStart(r.added) {
				line += strings.Count(h.After, "\n") - strings.Count(h.Before, "\n")
			}
		}
	}
	if r.Offer.Pragma.Prelude != "" {
		line++
	}
	return line
}

func (b *build) addRetunings(a *Analysis, offers []retuning, sources map[string]*patch.Source) error {
	if len(offers) == 0 {
		return nil
	}
	var registry idRegistry
	if _, err := b.project.Store().Load(store.IDs, &registry); err != nil {
		return err
	}
	for i, offer := range offers {
		name := fmt.Sprint(offer.Rewrite.Names(), offer.File, " ", sources[offer.File].Digest(offer.Line, offer.Column, offer.EndLine))
		offers[i].ID = registry.named(name, func(id int) bool {
			return slices.ContainsFunc(offers, func(other retuning) bool { return other.ID == id })
		})
	}
	for _, offer := range offers {
		for _, other := range offers {
			if other.ID != offer.ID && offer.overlaps(other) {
				offer.Offer.Excludes = append(offer.Offer.Excludes, other.ID)
			}
		}
		a.Suggestions = append(a.Suggestions, offer.Suggestion)
		a.Loops[offer.Loop].Pragma, a.Loops[offer.Loop].Reasons = &offer.Offer.Pragma, nil
	}
	slices.SortFunc(a.Suggestions, func(x, y Suggestion) int { return cmp.Compare(x.ID, y.ID) })
	return b.project.Store().Save(store.IDs, registry)
}
