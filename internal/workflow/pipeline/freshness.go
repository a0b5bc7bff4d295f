package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/base/version"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
)

// ErrOtherBuild keeps a verdict out of the sources that this lathe might not have reached.
var ErrOtherBuild = remedy.Error("another version of lathe made the analysis, and its suggestions are not applied: ", remedy.Analyze)

// IsByOtherBuild reports whether an earlier or a later lathe made the analysis.
func (a *Analysis) IsByOtherBuild() bool { return a.Build != version.Checksum() }

// Freshness compares an analysis with the project as it is now.
type Freshness struct {
	// Changed lists the files whose content differs, apart from applied patches.
	Changed    []string
	OtherBuild bool
	// Inputs is what the project holds now, without applied patches.
	project.Inputs
}

// Freshness reads the project's files to see what has changed.
func (a *Analysis) Freshness(ctx context.Context, p *project.Project) (Freshness, error) {
	// Another call may apply a patch between the reading of the ledger and that of its file.
	const attempts = 20
	for attempt := 1; ; attempt++ {
		tree, err := patch.OpenTree(p)
		if err != nil {
			return Freshness{}, err
		}
		_, _ = tree.RollbackEach(tree.Suggested()) // A patch that will not come off shows as a change.
		now, err := p.Inputs(ctx, a.Config, slices.Collect(maps.Keys(a.Inputs)), tree.Contents())
		if err != nil {
			return Freshness{}, err
		}
		if changed := a.Inputs.Changes(now.Files); len(changed) == 0 || attempt == attempts || !tree.IsOutdated() {
			return Freshness{Changed: changed, OtherBuild: a.IsByOtherBuild(), Inputs: now}, nil
		}
	}
}

// Stale reports whether a new analysis could give other results.
func (f Freshness) Stale() bool {
	return len(f.Changed) > 0 || f.OtherBuild
}

// Warning describes stale results, and is empty for current ones.
func (f Freshness) Warning() remedy.Text {
	const named = 3
	if !f.Stale() {
		return nil
	} else if len(f.Changed) == 0 {
		return remedy.Say("These results are stale: another version of lathe made them. ", remedy.Analyze, " again.")
	}
	files := strings.Join(f.Changed[:min(named, len(f.Changed))], ", ")
	if more := len(f.Changed) - named; more > 0 {
		files += fmt.Sprintf(" and %d more", more)
	}
	return remedy.Say("These results are stale: ", files, " changed since the analysis. ", remedy.Analyze, " again.")
}
