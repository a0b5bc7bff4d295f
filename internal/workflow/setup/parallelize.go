// Package setup sets a project up from a command line: it works out how to build and run
// a file or a folder, and stores that as configurations like any others.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

// The configurations that Setup writes.
const (
	ProfileConfig = "parallelize"
	TuneConfig    = "parallelize_tune"
	CheckConfig   = "check"
)

// program is what a build that lathe writes is called.
const program = "prog"

// Request is a command line.
type Request struct {
	Env proc.Env
	Dir string
	// Target is a source file or a project's folder.
	Target string
	// Build and Run are shell commands, or empty to have them worked out.
	Build, Run string
	// Preset names one of CMake's, for a build that is worked out.
	Preset string
	// Args and TuneArgs are split into words as by a shell, but nothing in them is expanded.
	Args, TuneArgs string
	// Statuses are those with which the program ends normally, or empty for 0.
	Statuses []string
	// Config, if set, is the one configuration to write, which gets Args.
	Config string
	// ProfileSeconds is 0 to leave the choice to Budget.
	ProfileSeconds int
}

// oneInputSeconds is the budget for profiling an input that is also the one to be timed.
const oneInputSeconds = 10

// Budget returns the profile's, or 0 to record the whole run.
func (r Request) Budget() time.Duration {
	if r.ProfileSeconds == 0 && cmp.Or(r.TuneArgs, r.Args) == r.Args {
		return oneInputSeconds * time.Second
	}
	return time.Duration(r.ProfileSeconds) * time.Second
}

// Open returns the project of a target, and the target's name in it if that is a file.
func Open(env proc.Env, dir, target string) (p *project.Project, file string, err error) {
	path, err := filepath.EvalSymlinks(project.Absolute(env, dir, target))
	if err != nil {
		return nil, "", fmt.Errorf("%s does not exist: give a C or C++ source file, or a project's folder", target)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		p, err = project.Open(env, dir, target)
		return p, "", err
	}
	if !isCompilable(path) {
		return nil, "", fmt.Errorf("%s is not a C or C++ source (%s): give the file that has main, or the project's folder", target, strings.Join(compilable, " "))
	}
	p, err = project.Open(env, dir, filepath.Dir(path))
	return p, filepath.Base(path), err
}

// Setup writes ProfileConfig and TuneConfig, and leaves the project's other scripts alone.
// If the request is incomplete it writes nothing.
func Setup(ctx context.Context, r Request) (*project.Project, error) {
	p, file, err := Open(r.Env, r.Dir, r.Target)
	if err != nil {
		return nil, err
	}
	if r.Preset != "" && (r.Build != "" || file != "") {
		return nil, errors.New("--preset is for a folder that lathe builds with CMake: give the folder, and leave out --build")
	}
	build, ownProgram := r.Build, ""
	if build == "" {
		if build, ownProgram, err = guessBuild(ctx, p, file, r); err != nil {
			return nil, err
		}
	}
	if r.Run == "" && ownProgram == "" {
		return nil, errors.New("lathe cannot tell which program the build makes: add --run, such as --run ./prog")
	}
	run := strings.TrimSpace(cmp.Or(r.Run, ownProgram))
	profileArgs, err := splitWords("--args", r.Args)
	if err != nil {
		return nil, err
	}
	tuneArgs, err := splitWords("--tune-args", cmp.Or(r.TuneArgs, r.Args))
	if err != nil {
		return nil, err
	}
	var scope []string
	if file != "" {
		if scope, err = NeededFiles(ctx, p, file, []string{r.Build, r.Run}, slices.Concat(profileArgs, tuneArgs)); err != nil {
			return nil, err
		}
	}

	if _, err := accepting(run, r.Statuses); err != nil {
		return nil, err
	}
	if _, _, err := p.Init(project.NewSettings("", "", "", "")); err != nil {
		return nil, err
	}
	configs := map[string][]string{ProfileConfig: profileArgs, TuneConfig: tuneArgs}
	if r.Config != "" {
		configs = map[string][]string{r.Config: profileArgs}
	}
	for config, args := range configs {
		_, buildErr := p.SetScript(config, project.CompileScript, "set -e\n"+build)
		script, _ := accepting(strings.TrimSpace(run+" "+quoteAll(args)), r.Statuses) // They were checked above.
		_, runErr := p.SetScript(config, project.ExecuteScript, script)
		if err := errors.Join(buildErr, runErr, p.SetScope(config, scope)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func splitWords(flag, text string) ([]string, error) {
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("%s %q cannot be split into words (%w): close the quote, or escape it", flag, text, err)
	}
	return words, nil
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = proc.Quote(word)
	}
	return strings.Join(quoted, " ")
}
