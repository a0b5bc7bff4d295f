package asm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/disk"
	"lathe/internal/base/proc"
)

const manifestName = "Cargo.toml"

// crate is the Cargo package that a file lies in.
type crate struct {
	manifest, workspace string
	// targets are those that the file may be a module of, the likeliest first.
	targets []cargoTarget
}

type cargoTarget struct {
	Name             string
	Kind             []string
	Root             string   `json:"src_path"`
	RequiredFeatures []string `json:"required-features"`
}

// kind is that of Cargo's option for the target. A library goes by its crate types.
func (t cargoTarget) kind() string {
	for _, kind := range []string{"bin", "example", "test", "bench", "custom-build"} {
		if slices.Contains(t.Kind, kind) {
			return kind
		}
	}
	return "lib"
}

// selection returns the options that make Cargo build the target.
func (t cargoTarget) selection() option {
	if t.kind() == "lib" {
		return option{"--lib"}
	} else if len(t.RequiredFeatures) > 0 {
		return option{"--" + t.kind(), t.Name, "--features", strings.Join(t.RequiredFeatures, ",")}
	}
	return option{"--" + t.kind(), t.Name}
}

// findManifest returns "" for a snippet, and for a file outside any package.
func findManifest(path string) string {
	for dir := filepath.Dir(path); path != ""; dir = filepath.Dir(dir) {
		if manifest := filepath.Join(dir, manifestName); exists(manifest) {
			return manifest
		} else if dir == filepath.Dir(dir) || exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return ""
}

// readCrate asks Cargo about the package. Neither path has a symbolic link.
func readCrate(ctx context.Context, env proc.Env, manifest, file string) (crate, error) {
	ran, err := proc.Run(ctx, proc.Command{
		Path: "cargo", Args: []string{"metadata", "--no-deps", "--format-version=1", "--color=never"},
		Dir: filepath.Dir(manifest), Env: env, Timeout: localTimeout,
	})
	if err != nil {
		return crate{}, err
	}
	var metadata struct {
		Workspace string `json:"workspace_root"`
		Packages  []struct {
			Manifest string `json:"manifest_path"`
			Targets  []cargoTarget
		}
	}
	if json.Unmarshal([]byte(ran.Stdout), &metadata) != nil {
		return crate{}, errors.New("cargo metadata failed: " + buildlog.Clip(strings.Join(strings.Fields(ran.Stderr), " "), maxLineLength))
	}
	found := crate{manifest: manifest, workspace: metadata.Workspace}
	for _, p := range metadata.Packages {
		if sameFile(p.Manifest, manifest) {
			found.targets = targetsAround(p.Targets, file)
		}
	}
	return found, nil
}

// targetsAround orders the targets whose folder holds a file: its own, then the nearest, and a library before programs.
func targetsAround(all []cargoTarget, file string) (around []cargoTarget) {
	for _, t := range all {
		if t.Root = filepath.Clean(t.Root); t.Root == file {
			if around = []cargoTarget{t}; t.kind() == "custom-build" { // cargo rustc cannot select a build script.
				return nil
			}
			return around
		} else if t.kind() != "custom-build" && disk.WithinAny([]string{filepath.Dir(t.Root)}, file) {
			around = append(around, t)
		}
	}
	rank := func(t cargoTarget) int {
		return slices.Index([]string{"lib", "bin", "example", "test", "bench"}, t.kind())
	}
	slices.SortStableFunc(around, func(a, b cargoTarget) int {
		return cmp.Or(len(filepath.Dir(b.Root))-len(filepath.Dir(a.Root)), rank(a)-rank(b))
	})
	return around
}

// includes reads the list of sources that Cargo leaves beside an artifact. Without one, it assumes the best.
func (c crate) includes(artifacts []string, file string) bool {
	for _, artifact := range artifacts {
		list, err := os.ReadFile(strings.TrimSuffix(artifact, filepath.Ext(artifact)) + ".d")
		if err != nil {
			continue
		}
		return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(string(list), `\ `, "\x00")), func(word string) bool {
			return filepath.Base(word) == strings.ReplaceAll(filepath.Base(file), " ", "\x00") &&
				sameFile(anchored(c.workspace, strings.ReplaceAll(word, "\x00", " ")), file)
		})
	}
	return true
}

// cargoOptions are a caller's options, sorted by who takes them.
type cargoOptions struct {
	profile string
	// target, if set, is the caller's choice of one, such as --bin server.
	target       option
	cargo, rustc []option
}

// splitCargoOptions takes Cargo's options from rustc's.
func splitCargoOptions(words []string) (sorted cargoOptions, rest []string, err error) {
	sorted.profile = "release"
	for ; len(words) > 0; words = words[1:] {
		name, value, joined := strings.Cut(words[0], "=")
		if slices.Contains([]string{"--profile", "--features", "--bin", "--example", "--test", "--bench"}, name) {
			if !joined && len(words) > 1 {
				words = words[1:]
				value = words[0]
			}
			if value == "" || value[0] == '-' {
				return sorted, nil, fmt.Errorf("%s lacks its value", name)
			}
		}
		switch name {
		case "--release":
		case "--profile":
			sorted.profile = value
		case "--features":
			sorted.cargo = append(sorted.cargo, option{name, value})
		case "--all-features", "--no-default-features":
			sorted.cargo = append(sorted.cargo, option{name})
		case "--lib":
			sorted.target = option{name}
		case "--bin", "--example", "--test", "--bench":
			sorted.target = option{name, value}
		default:
			rest = append(rest, words[0])
		}
	}
	return sorted, rest, nil
}

// takeRustc adds rustc's options, but for those that Cargo sets and rustc takes only once.
func (c *cargoOptions) takeRustc(options []option) {
	for _, o := range options {
		switch {
		case hasPrefix(o[0], "--edition", "--crate-type", "--crate-name"), o[0] == "-g":
		case hasPrefix(o[0], "--target"): // The dependencies need it too.
			c.cargo = append(c.cargo, o)
		case o[0] == "-O":
			c.rustc = append(c.rustc, option{"-Copt-level=3"})
		default:
			c.rustc = append(c.rustc, o)
		}
	}
}
