package pipeline

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
)

// Source returns a file as it was analysed, which is what line numbers refer to, or nil if that text is gone.
func (a *Analysis) Source(p *project.Project, file string) *patch.Source {
	hash, known := a.Inputs[file]
	if !known {
		return nil
	}
	content, err := p.Store().Snapshot(hash)
	if err != nil { // Only files with loops have one.
		content, err = os.ReadFile(p.Path(file))
	}
	if err != nil || disk.Hash(content) != hash {
		return nil
	}
	return patch.NewSource(content)
}

// ResolveFile returns the project-relative name of a source. A relative path may start at the
// project's root or the caller's directory, or be the end of just one source's path.
func (a *Analysis) ResolveFile(p *project.Project, from, path string) (string, error) {
	known := map[string]bool{}
	for file := range a.Inputs {
		if project.IsSource(file) {
			known[file] = true
		}
	}
	for _, loop := range a.Loops {
		known[loop.File] = true
	}
	return resolveAmong(known, "analysed program", p, from, path)
}

// ResolveSource is ResolveFile among the sources that the project has now.
func ResolveSource(p *project.Project, from, path string) (string, error) {
	known := map[string]bool{}
	for _, file := range p.Sources() {
		known[file] = true
	}
	return resolveAmong(known, "project", p, from, path)
}

func resolveAmong(known map[string]bool, holder string, p *project.Project, from, path string) (string, error) {
	for _, dir := range []string{p.Root, from} {
		absolute := project.Absolute(p.Env, dir, path)
		resolved, _ := filepath.EvalSymlinks(absolute) // A file deleted since the analysis still has results.
		for _, spelling := range []string{resolved, absolute} {
			if file, inside := p.Relative(spelling); inside && known[file] {
				return file, nil
			}
		}
	}
	files := slices.Sorted(maps.Keys(known))
	matches := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix(project.AsInJSON(file), "/"+filepath.Clean(path)) })
	if len(matches) == 1 {
		return matches[0], nil
	} else if len(matches) > 1 {
		return "", fmt.Errorf("%s could be any of %s: give more of the path", path, Excerpt(matches))
	}
	return "", fmt.Errorf("%s is not a source of the %s, whose files are %s", path, holder, Excerpt(files))
}

// Excerpt spells the start of a list for a message.
func Excerpt(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
