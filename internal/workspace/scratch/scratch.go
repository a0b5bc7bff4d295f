// Package scratch runs a project's scripts in disposable copies, so that the user's tree stays as it is.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
)

const (
	treeFolder = "tree"
	lockFile   = "lock"
)

// Copy is a disposable copy of a project, in which its scripts run.
type Copy struct {
	// Root is the copy of the project's root. It is the original's path under a prefix, so that
	// paths that climb out of the project keep their shape.
	Root string
	// Spare is a folder outside Root, empty but for a launcher of compilers that its owner may replace.
	Spare string

	project    *project.Project
	dir        string
	prefix     string
	inUse      *flock.Flock
	redirector redirector
	cmake      []cmakeCache
	// copied holds the project's root and its siblings, and originals what they held.
	copied    []string
	originals []project.Entry
	data      []dataFile
	// scoped is set when only some of the project's files are copied.
	scoped  bool
	made    time.Time
	removal sync.Once
}

// New copies what a configuration needs. Content in overlay, by file relative to the root,
// replaces what is on disk. The caller must Remove the copy.
func New(ctx context.Context, p *project.Project, config string, overlay map[string][]byte) (*Copy, error) {
	entries, siblings, err := p.List(ctx, config)
	if err == nil {
		err = p.CheckSize(entries)
	}
	if err != nil {
		return nil, err
	}
	dir, err := makeScratchDir(p)
	if err != nil {
		return nil, fmt.Errorf("making a scratch folder (set LATHE_HOME to move it): %w", err)
	}
	s := &Copy{project: p, dir: dir, prefix: filepath.Join(dir, treeFolder), Spare: filepath.Join(dir, "spare")}
	s.Root, s.made = s.prefix+p.Root, time.Now()
	s.copied, s.originals = append(siblings, p.Root), entries
	s.scoped = len(entries) == 0 || entries[0].Path != p.Root
	s.redirector = newRedirector(p, s.prefix, siblings)
	s.inUse = flock.New(filepath.Join(dir, lockFile))
	if err = errors.Join(s.inUse.Lock(), os.MkdirAll(s.Root, 0o777),
		toolchain.WriteScript(filepath.Join(s.Spare, toolchain.LauncherFile), `exec "$@"`)); err == nil {
		err = s.fill(ctx, entries, overlay)
	}
	if err != nil {
		s.Remove()
		return nil, fmt.Errorf("copying the project to %s: %w", dir, err)
	}
	return s, nil
}

// Relocate returns the project with its scratch copies in a folder, which it creates.
func Relocate(p *project.Project, dir string) (*project.Project, error) {
	refuseInside := func(path string) error {
		if _, inside := p.Relative(path); inside {
			return fmt.Errorf("the scratch folder %s lies inside the project, and would be copied with it: choose one outside", dir)
		}
		return nil
	}
	if err := refuseInside(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the scratch folder: %w", err)
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	if proc.Quote(resolved) != resolved {
		return nil, fmt.Errorf("the scratch folder %q has spaces or shell characters, which build scripts seldom survive: choose another", resolved)
	}
	moved := *p
	moved.ScratchDir = resolved
	return &moved, refuseInside(resolved)
}

// makeScratchDir prefers the caller's state folder. The copy's path takes the place of the
// project's in scripts, quoted or not, so one with spaces gives way to the temporary folder.
//
// A project's copies take the first free path of a fixed series. Compiled code holds its source's
// path, so only a copy in the same place can reuse what an earlier one compiled.
func makeScratchDir(p *project.Project) (string, error) {
	state, err := home.Dir(p.Env)
	if err != nil {
		return "", err
	}
	base := filepath.Join(state, "scratch")
	if err := os.MkdirAll(base, 0o700); err != nil {
		return "", err
	}
	parents := []string{base, p.Env.Get("TMPDIR"), "/tmp"}
	if p.ScratchDir != "" {
		parents = []string{p.ScratchDir}
	}
	for _, parent := range parents {
		parent, err := filepath.EvalSymlinks(parent)
		if err != nil || !filepath.IsAbs(parent) || proc.Quote(parent) != parent {
			continue
		}
		series := "lathe-"
		if parent != base {
			series += disk.Hash([]byte(state))[:8] + "-"
		}
		swept := sweep(filepath.Join(parent, series))
		for n := 0; ; n++ {
			dir := filepath.Join(parent, series+disk.Hash([]byte(p.Root))[:8]+"-"+strconv.Itoa(n))
			// The children of a killed process may still use its paths.
			if slices.Contains(swept, dir) {
				continue
			}
			if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
				return dir, err
			}
		}
	}
	return "", errors.New("no folder has a path free of spaces and shell characters")
}

// sweep removes the copies of processes that were killed, and returns their paths.
func sweep(series string) (swept []string) {
	isSettled := func(lock string) bool {
		info, err := os.Stat(lock)
		return err == nil && time.Since(info.ModTime()) >= time.Minute // A younger copy may not have taken it yet.
	}
	locks, _ := filepath.Glob(filepath.Join(series+"*", lockFile))
	for _, path := range locks {
		if !isSettled(path) {
			continue
		}
		lock := flock.New(path)
		// The second look is for a new copy that took the path meanwhile.
		if free, _ := lock.TryLock(); free && isSettled(path) {
			swept = append(swept, filepath.Dir(path))
			removeTree(filepath.Dir(path))
		}
		_ = lock.Close()
	}
	return swept
}

// Remove deletes the copy. What cannot be deleted is left for a later sweep.
func (s *Copy) Remove() {
	// Once removed, the path may be another copy's.
	s.removal.Do(func() {
		s.keepData()
		// The lock goes last, so that a sweep finds what a kill leaves.
		removeTree(s.prefix)
		removeTree(s.dir)
		_ = s.inUse.Close()
	})
}

// Prefix returns what stands before the original paths in the copy that has the given Spare folder.
func Prefix(spare string) string { return filepath.Join(filepath.Dir(spare), treeFolder) }

func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	// A build may have made folders read-only.
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// Write replaces a file of the copy. It refuses to follow a link out of it.
func (s *Copy) Write(file string, content []byte) error {
	path, err := filepath.EvalSymlinks(filepath.Join(s.Root, file))
	if err != nil {
		return err
	}
	if _, inside := disk.Within(s.Root, path); !inside {
		return fmt.Errorf("%s is a link to %s, outside the project", file, path)
	}
	return os.WriteFile(path, content, 0o666)
}

// Original turns the copy's paths in text, such as a compiler's messages, into the user's.
// A path into Spare has no original, and is spelled alike for all copies: some programs print their compiler's.
func (s *Copy) Original(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, s.prefix, ""), s.reroutedDir(), "")
	return strings.ReplaceAll(text, s.Spare, "<lathe>")
}

var searchVariable = regexp.MustCompile(`(PATH|FLAGS|LIBS|_ROOT|_DIR)$`)

// Env returns the environment of the project's scripts in this copy.
func (s *Copy) Env(settings project.Settings, threads int) proc.Env {
	env := slices.Clone(s.project.Env)
	for i, variable := range env {
		// A search path into the project would find the user's own programs, libraries and headers.
		if key, value, _ := strings.Cut(variable, "="); !s.scoped && searchVariable.MatchString(key) {
			env[i] = key + "=" + s.redirector.redirect(value)
		}
	}
	for key, value := range settings {
		if key != "CC" && key != "CXX" {
			value = s.redirector.redirect(value)
		}
		env = env.With(key, s.rerouteCompilers(value))
	}
	return env.Without("OLDPWD").With("PWD", s.Root).With("DP_PROJECT_ROOT_DIR", s.Root).
		With("DOT_DISCOPOP", filepath.Join(s.Root, project.Folder)).With("OMP_NUM_THREADS", strconv.Itoa(threads))
}

// Build is Run for a build script. It first configures the CMake folders that the user had
// configured, since the script may count on them.
func (s *Copy) Build(ctx context.Context, script string, env proc.Env, timeout time.Duration) (proc.Result, error) {
	for _, cache := range s.cmake {
		// A folder that does not configure may be one that the script never uses. If it does, it fails.
		_, _ = proc.Run(ctx, proc.Command{Path: "cmake", Args: cache.arguments(env), Dir: s.Root, Env: env, Timeout: timeout})
	}
	s.cmake = nil
	return s.Run(ctx, script, proc.Command{Env: env, Timeout: timeout})
}

// Run runs the copy of one of a Configuration's scripts, under bash and from the copy's root.
// It fills in the command's Path, Args and Dir.
func (s *Copy) Run(ctx context.Context, script string, command proc.Command) (proc.Result, error) {
	return s.RunAs(ctx, nil, s.Script(script), command)
}

// Script returns the path of a script's copy.
func (s *Copy) Script(script string) string { return s.prefix + script }

// RunAs is Run for any bash script, with the words of a launcher in front.
func (s *Copy) RunAs(ctx context.Context, launcher []string, path string, command proc.Command) (proc.Result, error) {
	bash := "/bin/bash"
	if !disk.Exists(bash) {
		bash = "bash"
	}
	words := append(slices.Clip(launcher), bash, path)
	command.Path, command.Args, command.Dir = words[0], words[1:], s.Root
	result, err := proc.Run(ctx, command)
	result.Stdout, result.Stderr = s.Original(result.Stdout), s.Original(result.Stderr)
	return result, err
}
