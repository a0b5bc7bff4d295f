package pipeline

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/engine/instrument"
	"lathe/internal/engine/profile"
	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
)

// build is a scratch copy whose compilers lathe has replaced, for profiling or for timing.
type build struct {
	*gathering
	// kind is the settings under which runs are recorded.
	kind    project.SettingsKind
	scratch *scratch.Copy
	session *instrument.Session
	env     proc.Env
	// built is the script that made the program now in the copy.
	built string
	// passed has the last result of each script that exited with 0.
	passed map[string]proc.Result
	// units are the profile's, and profiled is what the run of the main configuration produced.
	units    []*profile.Module
	profiled struct {
		output  outcome.Output
		code    int
		elapsed time.Duration
	}
}

// newBuild prepares a build of kind Profiling or Hotspot. The caller must remove its scratch copy.
func (g *gathering) newBuild(ctx context.Context, kind project.SettingsKind) (*build, error) {
	// DiscoPoP's hotspot settings add OpenMP for its own timers. lathe times the program as it is.
	flags := kind
	if kind == project.Hotspot {
		flags = project.Sequential
	}
	settings, err := g.project.Settings(flags)
	if err != nil {
		return nil, err
	}
	state, err := home.Dir(g.project.Env)
	if err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	b := &build{gathering: g, kind: kind, passed: map[string]proc.Result{}}
	if b.scratch, err = scratch.New(ctx, g.project, g.Config, nil); err != nil {
		return nil, err
	}
	b.env = b.scratch.Env(settings, 1)
	b.session, err = instrument.NewSession(ctx, instrument.Options{
		Clang: g.clang, Executable: executable, Root: b.scratch.Root, Dir: b.scratch.Spare,
		CacheDir: filepath.Join(state, "runtime"), Env: g.project.Env, Sampled: kind == project.Hotspot, Budget: g.Budget,
	})
	if err != nil {
		b.scratch.Remove()
		return nil, err
	}
	return b, nil
}

// compile runs a configuration's build script, unless that was the last one run.
func (b *build) compile(ctx context.Context, step *Step, config project.Configuration) error {
	if b.built == config.Compile {
		return nil
	}
	b.built = config.Compile
	result, err := b.scratch.Build(ctx, config.Compile, b.session.BuildEnv(b.env), b.Timeout)
	if err != nil {
		return err
	}
	remedy := "fix the build script or the sources"
	if result.TimedOut {
		remedy = "use a longer timeout"
	} else if missingRuntime.MatchString(result.Stdout + result.Stderr) {
		remedy = "instrumented objects need lathe's runtime, so link them with $CC or $CXX"
	}
	return b.finish(ctx, step, config.Name, config.Compile, result, remedy)
}

var missingRuntime = regexp.MustCompile(`undefined .*__lathe_`)

// audit looks at what a script has compiled, which a run script may do too.
func (b *build) audit() error {
	if err := b.session.EndBuild(); err != nil {
		return err
	}
	if file := b.scratch.Leaked(); file != "" {
		return fmt.Errorf("a script put the instrumented %s into the project itself instead of its scratch copy: "+
			"delete that file, and use relative paths or $DP_PROJECT_ROOT_DIR in the scripts", file)
	}
	return nil
}

func (b *build) run(ctx context.Context, step *Step, config project.Configuration) error {
	result, output, err := outcome.Run(ctx, b.scratch, config.Execute, proc.Command{Env: b.session.RunEnv(b.env), Timeout: b.Timeout})
	if err != nil {
		return err
	}
	if config.Name == b.Config {
		b.profiled.output, b.profiled.code, b.profiled.elapsed = output, result.Code, result.Elapsed
	}
	remedy := "the program must exit with 0, so fix it or the way it is run"
	if result.TimedOut && b.kind == project.Profiling {
		remedy = "profiling is many times slower than a plain run, so use a smaller input, a budget or a longer timeout"
	} else if result.TimedOut {
		remedy = "use a smaller input or a longer timeout"
	}
	return b.finish(ctx, step, config.Name, config.Execute, result, remedy)
}

// finish records a script's run, and explains one that failed.
func (b *build) finish(ctx context.Context, step *Step, config, script string, result proc.Result, remedy string) error {
	step.Script = &result
	run := project.NewRun("mcp", 1, nil, project.Timing{}, result)
	if err := b.project.Record(ctx, config, script, b.kind, run); err != nil {
		return err
	}
	if err := b.audit(); err != nil {
		return err
	}
	if result.Code == 0 {
		b.passed[script] = result
		return nil
	}
	return &project.ScriptError{Script: script, Result: result, Remedy: remedy}
}

// explain adds to an error the failures that earlier scripts went on from, which are its likely cause.
func (b *build) explain(err error) error {
	if err == nil {
		return nil
	}
	for _, script := range slices.Sorted(maps.Keys(b.passed)) {
		if failure := project.Overlooked(script, b.passed[script]); failure != "" {
			err = fmt.Errorf("%w. %s", err, failure)
		}
	}
	return err
}
