package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/engine/team"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/check"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

// keptRepairs is how many of the latest can be applied by their ids.
const keptRepairs = 200

// Checked is a check of the project as it is, with the patches that mend its faults.
type Checked struct {
	check.Result
	// Repairs are keyed by the construct that they mend.
	Repairs map[source.Place]patch.Patch
}

// Check checks the project's OpenMP, lathe's own patches included, and stores the repairs so that Apply knows them.
func Check(ctx context.Context, p *project.Project, o check.Options) (Checked, error) {
	if !p.Initialized() {
		return Checked{}, project.ErrNotInitialized
	}
	// The lock keeps patches from coming and going while the project is copied.
	unlock, err := p.Lock(ctx, o.Progress)
	if err != nil {
		return Checked{}, err
	}
	defer unlock()
	o.Mend = true
	result, err := check.Run(ctx, p, o)
	checked := Checked{result, map[source.Place]patch.Patch{}}
	if err != nil || !slices.ContainsFunc(result.Constructs, func(c team.Construct) bool { return len(c.Mend) > 0 }) {
		return checked, err
	}
	return checked, checked.storeRepairs(p)
}

func (c Checked) storeRepairs(p *project.Project) error {
	tree, err := patch.OpenTree(p)
	if err != nil {
		return err
	}
	var registry idRegistry
	if _, err := p.Store().Load(store.IDs, &registry); err != nil {
		return err
	}
	registry.Last = max(registry.Last, tree.LastID())
	repairs, err := loadRepairs(p)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	for _, construct := range c.Constructs {
		repair, ok := c.repairOf(p, construct)
		if !ok {
			continue
		}
		// An equal construct elsewhere in the file may hold the id of the same change.
		name := fmt.Sprint("repair ", construct.File, " ", repair.Directive, " ", patch.NewSource(c.Sources[construct.File]).Digest(construct.Line, 1, construct.EndLine))
		repair.ID = registry.named(name, func(id int) bool {
			return tree.Has(id) || slices.ContainsFunc(c.Constructs, func(other team.Construct) bool { return c.Repairs[other.Place].ID == id })
		})
		for file := range repair.Bases() {
			if err := p.Store().SaveSnapshot(c.Sources[file]); err != nil {
				return err
			}
		}
		c.Repairs[construct.Place] = repair
		repairs = append(slices.DeleteFunc(repairs, func(old patch.Patch) bool { return old.ID == repair.ID }), repair)
	}
	if err := p.Store().Save(store.IDs, registry); err != nil {
		return err
	}
	return p.Store().Save(store.Repairs, repairs[max(0, len(repairs)-keptRepairs):])
}

// repairOf reports false unless the construct has a mend, in files that are the user's own and not the build's.
func (c Checked) repairOf(p *project.Project, construct team.Construct) (patch.Patch, bool) {
	rewrite := &patch.Rewrite{IsRepair: true, Steps: []patch.Step{{Name: "clauses", Says: "Changes the clauses, after which the check finds no fault."}}}
	var directives []string
	for i, edit := range construct.Mend {
		directives = append(directives, team.ParseDirective(edit.Text).String())
		if i > 0 && construct.Mend[i-1].File == edit.File {
			continue
		}
		text := c.Sources[edit.File]
		if !isUsersOwn(p, edit.File, text) {
			return patch.Patch{}, false
		}
		base := patch.NewSource(text)
		// The new clauses hold for the statement as it was checked.
		first, _ := base.TokenFrom(base.LineStart(edit.Line))
		start, end := base.Tokens.At(first).Start, base.Tokens.At(base.Tokens.StatementEnd(first)).End()
		rewrite.Hunks = append(rewrite.Hunks, base.HunksTo(edit.File, team.Apply(edit.File, base.Text, construct.Mend), start, end)...)
	}
	return patch.Patch{
		Span: source.Span{Position: source.Position{Place: construct.Place}, EndLine: construct.EndLine},
		Base: disk.Hash(c.Sources[construct.File]), Directive: strings.Join(directives, "\n"), Rewrite: rewrite,
	}, len(rewrite.Hunks) > 0
}

func loadRepairs(p *project.Project) (repairs []patch.Patch, err error) {
	_, err = p.Store().Load(store.Repairs, &repairs)
	return repairs, err
}

// Repair returns the patch that a check offered under an id, as a caller wrote that.
func Repair(p *project.Project, id string) (patch.Patch, bool) {
	repairs, _ := loadRepairs(p) // The next check replaces a file that cannot be read.
	at := slices.IndexFunc(repairs, func(repair patch.Patch) bool { return strconv.Itoa(repair.ID) == strings.TrimSpace(id) })
	if at < 0 {
		return patch.Patch{}, false
	}
	return repairs[at], true
}

// repairBases returns the hashes of the snapshots that the stored repairs need.
func repairBases(p *project.Project) map[string]bool {
	needed := map[string]bool{}
	repairs, _ := loadRepairs(p) // Those that cannot be read need none.
	for _, repair := range repairs {
		for _, hash := range repair.Bases() {
			needed[hash] = true
		}
	}
	return needed
}
