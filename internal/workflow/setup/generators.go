package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/disk"
	"lathe/internal/base/proc"
	"lathe/internal/build"
	"lathe/internal/workspace/project"
)

// usualFolder is where CMake and Meson build unless something says otherwise.
const usualFolder = "build"

// programPaths returns the words of a run command that may name a file in a build folder, as absolute paths.
func programPaths(p *project.Project, run string) (paths []string) {
	words, _ := shellquote.Split(run) // The words before an open quote are still of use.
	for i, word := range words {
		if strings.Contains(filepath.Clean(word), "/") && !strings.Contains(word, "=") || i > 0 && words[i-1] == "cd" {
			paths = append(paths, project.Absolute(p.Env, p.Root, word))
		}
	}
	return paths
}

// cmakeBuild uses the named preset, or else the one whose own build folder holds the program.
func cmakeBuild(p *project.Project, name string, named []string) (string, error) {
	presets, err := build.ReadPresets(p.Env, p.Root)
	if name == "" {
		name = presetHolding(p, presets, named)
	}
	if name == "" {
		return "cmake -S . -B " + usualFolder + "\ncmake --build " + usualFolder, nil
	} else if err != nil {
		return "", err
	}
	preset, err := presets.Find(name, false)
	if err != nil {
		return "", err
	}
	if preset.Folder == "" {
		preset.Folder = filepath.Join(p.Root, usualFolder, preset.Configure)
	}
	// A relative path stays in the scratch copy, wherever the preset builds.
	folder, _ := filepath.Rel(p.Root, preset.Folder) // Both are absolute.
	compile := []string{"cmake", "--build", asPath(folder)}
	if preset.Build != "" && filepath.IsLocal(folder) {
		compile[2] = "--preset=" + preset.Build
	}
	return quoteAll([]string{"cmake", "-S", ".", "-B", asPath(folder), "--preset=" + preset.Configure}) + "\n" + quoteAll(compile), nil
}

func presetHolding(p *project.Project, presets *build.Presets, named []string) (name string) {
	deepest := ""
	for _, candidate := range presets.Names() {
		preset, _ := presets.Find(candidate, false) // One that is broken has no folder.
		isOwn := preset.Folder != p.Root && preset.Folder != p.Path(usualFolder)
		if isOwn && len(preset.Folder) > len(deepest) && slices.ContainsFunc(named, func(path string) bool { return disk.WithinAny([]string{preset.Folder}, path) }) {
			name, deepest = candidate, preset.Folder
		}
	}
	return name
}

// configuredMeson returns the build folder, relative to the root, that the user has set up around one of some paths.
func configuredMeson(p *project.Project, named []string) string {
	for _, path := range named {
		for folder, inside := disk.Within(p.Root, path); inside && folder != "."; folder = filepath.Dir(folder) {
			if disk.Exists(p.Path(filepath.Join(folder, mesonState))) {
				return folder
			}
		}
	}
	return ""
}

const mesonState = "meson-private/coredata.dat"

// mesonBuild returns no script if the run command names no build folder, or there is none and several programs.
func mesonBuild(ctx context.Context, p *project.Project, named []string, run string) (script, ownProgram string, err error) {
	if run == "" {
		if ownProgram = onlyMesonProgram(ctx, p); ownProgram == "" {
			return "", "", ctx.Err()
		}
		named, ownProgram = []string{p.Path(ownProgram)}, proc.Quote(ownProgram)
	}
	folder := configuredMeson(p, named)
	for _, path := range named {
		if relative, inside := disk.Within(p.Root, path); folder == "" && inside && !disk.Exists(path) {
			folder, _, _ = strings.Cut(relative, "/")
		}
	}
	if folder == "" {
		return "", "", nil
	}
	if target, err := filepath.EvalSymlinks(p.Path(folder)); err == nil && target != p.Path(folder) {
		return "", "", fmt.Errorf("%s is a link, so a build there would not stay in lathe's copy: name another folder in --run", folder)
	}
	// A copy of a configured folder holds the user's compiler and paths. Wiping it keeps only their options.
	return fmt.Sprintf("if [ -e %[1]s/%[2]s ]; then meson setup --wipe %[1]s; else meson setup %[1]s; fi\nmeson compile -C %[1]s", proc.Quote(asPath(folder)), mesonState), ownProgram, nil
}

// onlyMesonProgram returns the path that a project's one executable will have, or "".
func onlyMesonProgram(ctx context.Context, p *project.Project) (path string) {
	ran, _ := proc.Run(ctx, proc.Command{Path: "meson", Args: []string{"introspect", "--targets", "meson.build"}, Dir: p.Root, Env: p.Env, Timeout: time.Minute})
	var targets []struct {
		Type     string
		Filename []string
	}
	_ = json.Unmarshal([]byte(ran.Stdout), &targets) // Without Meson's word, the user names the program.
	for _, target := range targets {
		if target.Type == "executable" && len(target.Filename) == 1 {
			if path != "" {
				return ""
			}
			path = filepath.Join(usualFolder, target.Filename[0])
		}
	}
	return path
}

// asPath keeps a file's name from being read as an option.
func asPath(name string) string {
	if strings.ContainsAny(name[:1], "-@") {
		return "./" + name
	}
	return name
}
