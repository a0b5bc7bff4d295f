package pipeline

import (
	"context"
	"errors"

	"lathe/internal/base/progress"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

// ResetResult says what Reset did to the sources.
type ResetResult struct {
	RolledBack []int
	// Stuck says why patches have stayed behind, or is nil. The ledger still has them.
	Stuck    error
	Warnings []string
}

// Reset rolls back what it can and removes all results, so that it mends any state. It deletes none of the
// user's data that still means something: version control can bring back any patch that the ledger remembers.
func Reset(ctx context.Context, p *project.Project, report progress.Func) (ResetResult, error) {
	unlock, err := p.Lock(ctx, report)
	if err != nil {
		return ResetResult{}, err
	}
	defer unlock()
	if err := p.Store().RefuseNewer(store.Ledger, store.IDs, store.Scopes, store.Analysis, store.Search); err != nil {
		return ResetResult{}, err
	}
	// This comes first, since on a full disk it makes room for the rest.
	if err := p.RemoveResults(); err != nil {
		return ResetResult{}, err
	}
	var result ResetResult
	if _, err := p.Scope(""); errors.Is(err, store.ErrDamaged) {
		if err := result.setAside(p, store.Scopes, "Name a lone source file to lathe again, or its whole folder is copied."); err != nil {
			return result, err
		}
	}
	tree, err := patch.OpenTree(p)
	if errors.Is(err, store.ErrDamaged) {
		return result, errors.Join(result.setAside(p, store.Ledger, "Any patches in the sources must be taken out by hand."), p.Store().Remove(store.IDs))
	} else if err != nil {
		result.Stuck = err
		return result, nil
	}
	result.RolledBack, result.Stuck = tree.RollbackEach(tree.Applied())
	for _, stuck := range tree.Applied() {
		tree.Abandon(stuck.ID)
	}
	if tree.Save(nil); result.commit(tree) {
		p.Store().PruneSnapshots(nil)
	}
	if _, err := p.Store().Load(store.IDs, &idRegistry{}); tree.LastID() == 0 || errors.Is(err, store.ErrDamaged) {
		return result, p.Store().Remove(store.IDs)
	}
	return result, nil
}

func (r *ResetResult) commit(tree *patch.Tree) bool {
	err := tree.Commit()
	if r.Warnings = append(r.Warnings, tree.Warnings...); err != nil {
		r.RolledBack, r.Stuck = nil, err
	}
	return err == nil
}

func (r *ResetResult) setAside(p *project.Project, f store.Format, advice string) error {
	path, err := p.Store().SetAside(f)
	r.Warnings = append(r.Warnings, "A damaged file was kept as "+path+". "+advice)
	return err
}
