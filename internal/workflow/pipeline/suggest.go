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

// suggest gives every parallel loop a compiled patch and an id, or else turns its verdict into a refusal, and rewrites hot loops.
// It returns the id of each loop that has ever had one, and 0 for the others.
func (b *build) suggest(ctx context.Context, a *Analysis, engine *verdict.Engine) ([]int, error) {
	texts := b.readTexts(a)
	pragmas := place(a.Loops, texts)
	refusals, err := b.compileAll(ctx, a, texts, pragmas)
	if err != nil {
		return nil, err
	}
	for _, s := range pragmas {
		if reason := refusals[s.Patch]; reason != nil {
			refuse(&a.Loops[s.Loop], reason)
		}
	}
	rewrites, err := b.rewrite(ctx, a, engine, texts)
	if err != nil {
		return nil, err
	}
	identities := make([]identity, len(a.Loops))
	for i, loop := range a.Loops {
		source := texts.source(loop.File)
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
	isSuggested := func(i int) bool {
		return a.Loops[i].Pragma != nil || slices.ContainsFunc(rewrites, func(c *candidate) bool { return c.Loop == i })
	}
	ids := registry.assign(identities, isSuggested, func(file string) bool {
		_, err := os.Stat(b.project.Path(file))
		return err == nil
	})
	for _, s := range pragmas {
		if s.ID = ids[s.Loop]; a.Loops[s.Loop].Pragma != nil {
			a.Suggestions = append(a.Suggestions, s)
		}
	}
	a.addRewrites(rewrites, ids, &registry, texts)
	for file, source := range texts.sources {
		if texts.patchable[file] {
			if err := b.project.Store().SaveSnapshot(source.Bytes()); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(a.Suggestions, func(x, y Suggestion) int { return cmp.Compare(x.ID, y.ID) })
	return ids, b.project.Store().Save(store.IDs, registry)
}

// compileAll returns a refusal for each suggestion that a compiler rejects.
func (b *build) compileAll(ctx context.Context, a *Analysis, texts *texts, suggestions []Suggestion) (map[patch.Patch]*verdict.Reason, error) {
	byUnit := map[string][]patch.Patch{}
	for _, s := range suggestions {
		for _, unit := range a.Loops[s.Loop].Units {
			byUnit[unit] = append(byUnit[unit], s.Patch)
		}
	}
	var toCheck []patch.Unit
	for _, u := range b.units {
		if patches := byUnit[u.ID]; len(patches) > 0 {
			toCheck = append(toCheck, patch.Unit{Source: u.Source, Dir: u.Dir, CXX: u.CXX, Flags: u.Flags, Patches: patches})
		}
	}
	unprofiled, err := b.session.Unhooked()
	if err != nil {
		return nil, err
	}
	checker := patch.Checker{Unprofiled: unprofiled, Scratch: b.scratch, Clang: b.clang, Env: b.project.Env, Timeout: b.Timeout, Sources: texts.sources}
	return checker.Check(ctx, toCheck)
}

// place returns the patch of each loop with a pragma, and refuses the loops whose pragma has no place.
func place(loops []verdict.Loop, texts *texts) (placed []Suggestion) {
	for i, loop := range loops {
		if loop.Pragma == nil {
			continue
		}
		if !texts.patchable[loop.File] {
			refuse(&loops[i], patch.Refusal(loop.File+" is written by the build or lies outside the project, so a patch would not last", ""))
		} else if p, reason := texts.source(loop.File).Patch(loop); reason != nil {
			refuse(&loops[i], reason)
		} else {
			placed = append(placed, Suggestion{Patch: p, Loop: i})
		}
	}
	return placed
}

func refuse(loop *verdict.Loop, reason *verdict.Reason) {
	loop.Pragma, loop.Reasons = nil, []verdict.Reason{*reason}
}
