package html

import (
	"strings"

	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// offer is one of a loop's suggestions.
type offer struct {
	answer.Offer
	Prelude, Basis  string
	Chosen, Applied bool
	// Diff is set for a rewrite. A lone pragma is a marked line of the listing.
	Diff []span
}

func describeOffer(p *project.Project, a *pipeline.Analysis, tree *patch.Tree, s pipeline.Suggestion) (o *offer, err error) {
	o = &offer{Offer: answer.OfferOf(a, s), Prelude: s.Prelude, Applied: tree.Has(s.ID)}
	if o.Basis = terminal.Evidence(o.Evidence); s.Rewrite != nil {
		o.Diff, err = highlightDiff(p, s.Patch)
	}
	return o, err
}

func highlightDiff(p *project.Project, patches ...patch.Patch) (spans []span, err error) {
	diff, err := patch.Diff(p.Store().Snapshot, patches...)
	for text := range strings.Lines(terminal.Harmless(diff)) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[text[0]]
		if strings.HasPrefix(text, "+++ ") || strings.HasPrefix(text, "--- ") {
			class = "hunk"
		}
		spans = append(spans, span{class, text})
	}
	return spans, err
}
