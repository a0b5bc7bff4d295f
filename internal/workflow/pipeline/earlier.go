package pipeline

import (
	"context"
	"os"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/engine/profile"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/revision"
)

// keepInputs stores the build files and the compiled sources, so that EarlierFiles can bring them back.
func (b *build) keepInputs(a *Analysis, recorded *profile.Profile) error {
	compiled := map[string]bool{}
	for _, file := range compiledFiles(recorded) {
		compiled[file] = true
	}
	for file, hash := range a.Inputs {
		if project.IsSource(file) && !compiled[file] || isScript(file) || b.project.Store().HasSnapshot(hash) {
			continue
		}
		// One that has changed meanwhile leaves the analysis stale.
		if content, err := os.ReadFile(b.project.Path(file)); err == nil && disk.Hash(content) == hash {
			if err := b.project.Store().SaveSnapshot(content); err != nil {
				return err
			}
		}
	}
	return nil
}

func compiledFiles(recorded *profile.Profile) (files []string) {
	for _, module := range recorded.Modules {
		files = append(files, module.Read...)
	}
	for _, unit := range recorded.Uninstrumented {
		files = append(files, unit.Read...)
	}
	return distinct(files)
}

func isScript(file string) bool { return strings.HasPrefix(file, project.Folder+"/") }

// EarlierFiles returns the sources and build files that have changed since the analysis, as they were then.
func (a *Analysis) EarlierFiles(ctx context.Context, p *project.Project) (revision.Files, error) {
	now, err := a.Freshness(ctx, p)
	if err != nil {
		return nil, err
	}
	files := revision.Files{}
	// Freshness looks through applied patches, so every file that was kept is compared here.
	for _, file := range append(now.Changed, a.Inputs.Changes(nil)...) {
		hash := a.Inputs[file]
		content, err := os.ReadFile(p.Path(file))
		switch {
		case isScript(file), !strings.HasPrefix(p.Path(file), p.Root+"/"), err == nil && disk.Hash(content) == hash:
		case hash == "":
			files[file] = nil
		case project.IsSource(file) && !p.Store().HasSnapshot(hash) && !a.IsByOtherBuild(): // It was not compiled.
		default:
			if files[file], err = p.Store().Snapshot(hash); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
