// Package pipeline takes a project from its sources to stored suggestions: it builds and runs an
// instrumented copy, has the profile analysed, and checks a patch for every parallel loop.
// It also says whether stored results still describe the project.
package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/cache"
	"lathe/internal/base/remedy"
	"lathe/internal/engine/team"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

var analyses = cache.Kind[*Analysis]{Name: "detection", Version: 1}

// ErrNoAnalysis is for a project without stored results.
var ErrNoAnalysis = remedy.Error("the project has not been analysed yet: ", remedy.Analyze)

// Analysis is the stored outcome of Gather.
type Analysis struct {
	verdict.Result
	// Build identifies the lathe that made it.
	Build    string              `json:"build,omitempty"`
	Config   string              `json:"config"`
	At       time.Time           `json:"at"`
	Compiler string              `json:"compiler"`
	Inputs   project.Fingerprint `json:"inputs"`
	// Budget is that of each profiled run, or zero.
	Budget time.Duration `json:"budget,omitempty"`
	// Suggestions are sorted by id. A loop with a Pragma has one, or several alternatives if it is rewritten.
	Suggestions []Suggestion `json:"suggestions"`
	// Allowed names the rewrites that the user consented to, and Requested the loops that were to be rewritten however cold.
	Allowed   []string       `json:"allowed,omitempty"`
	Requested []source.Place `json:"requested,omitempty"`
	// Withheld are the loops that a rewrite would free if it were allowed.
	Withheld []Withheld `json:"withheld,omitempty"`
	// Checks has the verdicts on the program's own OpenMP, if any loop has a directive.
	Checks []team.Construct `json:"checks,omitempty"`
	// ExtraConfigs were profiled too, and are sorted.
	ExtraConfigs []string `json:"extra_configs,omitempty"`
	Hotspots     Hotspots `json:"hotspots"`
	// Index and PreviousIndex name the Facts of this analysis and of the one before, if there was one.
	Index         string `json:"index"`
	PreviousIndex string `json:"previous_index,omitempty"`
}

// Suggestion is a checked patch for the loop with an index in Analysis.Loops.
type Suggestion struct {
	patch.Patch
	Loop int `json:"loop"`
	// Tuning is the end of the Directive that the tuner added, such as "schedule(dynamic)".
	Tuning string `json:"tuning,omitempty"`
	// Offer is set for a rewrite.
	Offer *Offer `json:"offer,omitempty"`
}

// Offer is what a rewrite has in place of its loop's verdict. See Analysis.LoopOf.
type Offer struct {
	Pragma   verdict.Pragma   `json:"pragma"`
	Evidence verdict.Evidence `json:"evidence"`
	// Excludes holds the ids that must not be applied with it: the loop's alternatives, and what it would get in the way of.
	Excludes []int `json:"excludes,omitempty"`
	// ChangesOutput is set for an allowed rewrite after which the program prints other numbers. Its reference
	// is the rewritten program on one thread. Difference is where that first differed from the original, or "".
	ChangesOutput bool   `json:"changes_output,omitempty"`
	Difference    string `json:"difference,omitempty"`
}

// Withheld is a loop that needs the user's consent to a rewrite.
type Withheld struct {
	// Loop is an index in Analysis.Loops, and Allow the name to pass in Options.Allow.
	Loop  int    `json:"loop"`
	Allow string `json:"allow"`
}

// Excludes reports whether two suggestions must not be applied together.
func (s Suggestion) Excludes(other Suggestion) bool {
	return s.ID != other.ID && s.Loop == other.Loop ||
		s.Offer != nil && slices.Contains(s.Offer.Excludes, other.ID) || other.Offer != nil && slices.Contains(other.Offer.Excludes, s.ID)
}

// LoopOf returns a suggestion's loop, with the suggestion's own pragma and evidence.
// A rewritten loop keeps its Reasons, which say why one pragma was not enough.
func (a *Analysis) LoopOf(s Suggestion) verdict.Loop {
	loop := a.Loops[s.Loop]
	if s.Offer != nil {
		loop.Pragma, loop.Evidence = &s.Offer.Pragma, s.Offer.Evidence
	}
	return loop
}

// Tuned returns the suggestion with other added clauses, or with none for "". A rewrite comes with its schedule, and takes none.
func (s Suggestion) Tuned(clauses string) Suggestion {
	if s.Rewrite != nil {
		return s
	}
	untuned := strings.TrimSpace(strings.TrimSuffix(s.Directive, s.Ending(s.Tuning)))
	s.Directive, s.Tuning = strings.TrimSpace(untuned+" "+s.Ending(clauses)), clauses
	return s
}

// StoreTuned makes measured variants of suggestions the ones that are listed and applied, until
// the next analysis. The caller holds the project's lock.
func (a *Analysis) StoreTuned(p *project.Project, variants []Suggestion) error {
	if a.IsByOtherBuild() {
		return nil // What only that build knows would be lost under its name.
	}
	tuned := *a
	tuned.Suggestions = slices.Clone(a.Suggestions)
	for i, s := range tuned.Suggestions {
		if at := slices.IndexFunc(variants, func(v Suggestion) bool { return v.ID == s.ID }); at >= 0 {
			tuned.Suggestions[i] = variants[at]
		}
	}
	if slices.Equal(tuned.Suggestions, a.Suggestions) {
		return nil
	}
	return p.Store().Save(store.Analysis, &tuned)
}

// Load returns the project's last analysis, or ErrNoAnalysis. Other calls may share it, so it must not be changed.
func Load(p *project.Project) (*Analysis, error) {
	a, err := store.LoadShared(p.Store(), analyses, store.Analysis)
	if err == nil && a == nil {
		return nil, ErrNoAnalysis
	}
	return a, err
}

// Suggestion returns the suggestion with an id.
func (a *Analysis) Suggestion(id int) (Suggestion, bool) {
	i, found := slices.BinarySearchFunc(a.Suggestions, id, func(s Suggestion, id int) int { return cmp.Compare(s.ID, id) })
	if !found {
		return Suggestion{}, false
	}
	return a.Suggestions[i], true
}

// Lookup is Suggestion for an id as a caller wrote it.
func (a *Analysis) Lookup(id string) (Suggestion, error) {
	if number, err := strconv.Atoi(strings.TrimSpace(id)); err == nil {
		if s, found := a.Suggestion(number); found {
			return s, nil
		}
	}
	return Suggestion{}, remedy.Error(fmt.Sprintf("there is no suggestion %q: ", id), remedy.ListPatches.Name(), " lists the ids")
}

// SuggestionsByLoop maps indexes in Loops to their suggestions. Of alternatives it has the first, which is the likeliest to pay.
func (a *Analysis) SuggestionsByLoop() map[int]Suggestion {
	byLoop := make(map[int]Suggestion, len(a.Suggestions))
	for _, s := range slices.Backward(a.Suggestions) {
		byLoop[s.Loop] = s
	}
	return byLoop
}

// Share returns the part of the profiled run's work that a loop did, from 0 to 1.
func (a *Analysis) Share(loop verdict.Loop) float64 {
	return min(1, float64(loop.Work)/float64(max(a.Work, 1)))
}

// CountLoops counts the loop statements.
func (a *Analysis) CountLoops() (n int) {
	for _, loop := range a.Loops {
		if loop.Construct == "" {
			n++
		}
	}
	return n
}

// AppliedIn returns the applied patches in the files that a configuration covers, but for those that count as the user's code.
func AppliedIn(p *project.Project, tree *patch.Tree, config string) ([]patch.Patch, error) {
	scope, err := p.Scope(config)
	return slices.DeleteFunc(tree.Suggested(), func(applied patch.Patch) bool {
		return scope != nil && !slices.Contains(scope, applied.File) || tree.IsAbandoned(applied.ID)
	}), err
}

// Patches returns the suggestions' patches.
func Patches(suggestions []Suggestion) []patch.Patch {
	patches := make([]patch.Patch, len(suggestions))
	for i, s := range suggestions {
		patches[i] = s.Patch
	}
	return patches
}
