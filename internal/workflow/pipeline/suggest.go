package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"lathe/internal/base/disk"
	"lathe/internal/engine/profile"
	"lathe/internal/engine/verdict"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

// readSources returns the text of each file with loops, as it was compiled. A file is patchable
// only if that is also the user's text, and does not lie outside the project behind a link.
func (b *build) readSources(a *Analysis) (sources map[string]*patch.Source, patchable map[string]bool) {
	sources, patchable = map[string]*patch.Source{}, map[string]bool{}
	for _, loop := range a.Loops {
		if sources[loop.File] != nil {
			continue
		}
		// A file that cannot be read is empty here, and so not patchable.
		compiled, _ := os.ReadFile(filepath.Join(b.scratch.Root, loop.File))
		sources[loop.File] = patch.NewSource(compiled)
		path, _ := filepath.EvalSymlinks(b.project.Path(loop.File))
		if _, inside := b.project.Relative(path); !inside {
			continue
		}
		b.watch(a, loop.File, compiled)
		patchable[loop.File] = a.Inputs[loop.File] == disk.Hash(compiled)
	}
	return sources, patchable
}

// watch adds a file to the analysis's inputs, unless the text that was compiled is not the user's.
func (b *build) watch(a *Analysis, file string, compiled []byte) {
	if a.Inputs[file] == "" {
		if own, err := os.ReadFile(b.project.Path(file)); err == nil && bytes.Equal(own, compiled) {
			a.Inputs[file] = disk.Hash(own)
		}
	}
}

// watchIncluded adds the compiled files that are not named like C or C++, such as a table.def or assembly.
func (b *build) watchIncluded(a *Analysis, recorded *profile.Profile) {
	for _, file := range slices.DeleteFunc(compiledFiles(recorded), project.IsSource) {
		if compiled, err := os.ReadFile(filepath.Join(b.scratch.Root, file)); err == nil {
			b.watch(a, file, compiled)
		}
	}
}

// suggest gives every parallel loop a compiled patch and an id, or else turns its verdict into a refusal.
// It returns the id of each loop that has ever had one, and 0 for the others.
func (b *build) suggest(ctx context.Context, a *Analysis, units []*profile.Module) ([]int, error) {
	sources, patchable := b.readSources(a)
	patches := place(a.Loops, sources, patchable)

	byUnit := map[string][]patch.Patch{}
	for i, loop := range a.Loops {
		if loop.Pragma != nil {
			for _, unit := range loop.Units {
				byUnit[unit] = append(byUnit[unit], patches[i])
			}
		}
	}
	var toCheck []patch.Unit
	for _, u := range units {
		if len(byUnit[u.ID]) > 0 {
			toCheck = append(toCheck, patch.Unit{Source: u.Source, Dir: u.Dir, CXX: u.CXX, Flags: u.Flags, Patches: byUnit[u.ID]})
		}
	}
	unprofiled, err := b.session.Unhooked()
	if err != nil {
		return nil, err
	}
	checker := patch.Checker{Unprofiled: unprofiled, Scratch: b.scratch, Clang: b.clang, Env: b.project.Env, Timeout: b.Timeout, Sources: sources}
	refusals, err := checker.Check(ctx, toCheck)
	if err != nil {
		return nil, err
	}
	identities := make([]identity, len(a.Loops))
	for i, loop := range a.Loops {
		if reason := refusals[patches[i]]; reason != nil {
			refuse(&a.Loops[i], reason)
		}
		source := sources[loop.File]
		identities[i] = identity{
			File: loop.File, Function: loop.Function,
			Header: source.Digest(loop.Line, loop.Column, loop.Line), Body: source.Digest(loop.Line, loop.Column, loop.EndLine),
		}
	}

	var registry idRegistry
	if _, err := b.project.Store().Load(store.IDs, &registry); err != nil {
		return nil, err
	}
	registry.Last = max(registry.Last, b.lastPatched)
	ids := registry.assign(identities, func(i int) bool { return a.Loops[i].Pragma != nil }, func(file string) bool {
		_, err := os.Stat(b.project.Path(file))
		return err == nil
	})
	for i, loop := range a.Loops {
		if loop.Pragma == nil {
			continue
		}
		patches[i].ID = ids[i]
		a.Suggestions = append(a.Suggestions, Suggestion{Patch: patches[i], Loop: i})
	}
	for file, source := range sources {
		if patchable[file] {
			if err := b.project.Store().SaveSnapshot(source.Bytes()); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(a.Suggestions, func(x, y Suggestion) int { return cmp.Compare(x.ID, y.ID) })
	return ids, b.project.Store().Save(store.IDs, registry)
}

// place returns each loop's patch, and refuses the loops whose pragma has no place.
func place(loops []verdict.Loop, sources map[string]*patch.Source, patchable map[string]bool) []patch.Patch {
	patches := make([]patch.Patch, len(loops))
	for i, loop := range loops {
		var reason *verdict.Reason
		switch {
		case loop.Pragma == nil:
		case !patchable[loop.File]:
			reason = patch.Refusal(loop.File+" is written by the build or lies outside the project, so a patch would not last", "")
		default:
			patches[i], reason = sources[loop.File].Patch(loop)
		}
		if reason != nil {
			refuse(&loops[i], reason)
		}
	}
	return patches
}

func refuse(loop *verdict.Loop, reason *verdict.Reason) {
	loop.Pragma, loop.Reasons = nil, []verdict.Reason{*reason}
}
