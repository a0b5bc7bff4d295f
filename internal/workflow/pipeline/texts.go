package pipeline

import (
	"os"
	"path/filepath"

	"lathe/internal/base/disk"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
)

// texts holds files as they were compiled.
type texts struct {
	build    *build
	analysis *Analysis
	sources  map[string]*patch.Source
	// A file is patchable only if that is also the user's text, and it does not lie outside the project behind a link.
	patchable map[string]bool
	// lexed has whole operators, as the engine reads them.
	lexed map[string]*source.File
}

// readTexts reads the files with loops. Others are read when a rewrite asks for them.
func (b *build) readTexts(a *Analysis) *texts {
	t := &texts{b, a, map[string]*patch.Source{}, map[string]bool{}, map[string]*source.File{}}
	for _, loop := range a.Loops {
		t.source(loop.File)
	}
	return t
}

func (t *texts) source(file string) *patch.Source {
	if known := t.sources[file]; known != nil {
		return known
	}
	// A file that cannot be read is empty here, and so not patchable.
	compiled, _ := os.ReadFile(filepath.Join(t.build.scratch.Root, file))
	t.sources[file] = patch.NewSource(compiled)
	path, _ := filepath.EvalSymlinks(t.build.project.Path(file))
	if _, inside := t.build.project.Relative(path); inside {
		t.build.watch(t.analysis, file, compiled)
		t.patchable[file] = t.analysis.Inputs[file] == disk.Hash(compiled)
	}
	return t.sources[file]
}

func (t *texts) patchableFile(file string) *source.File {
	if text := t.source(file); t.patchable[file] && t.lexed[file] == nil {
		t.lexed[file] = source.NewFile(text.Text)
	}
	return t.lexed[file]
}

// with returns the files that some patches change, as they then are.
func (t *texts) with(patches []patch.Patch) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for file, patches := range patch.ByFile(patches) {
		if files[file], err = t.sources[file].RenderAs(file, patches); err != nil {
			return nil, err
		}
	}
	return files, nil
}
