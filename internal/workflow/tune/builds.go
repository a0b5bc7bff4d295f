package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"lathe/internal/base/proc"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/revision"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/wrapper"
)

// recipe is one way to build one set. Without a script, the copy is not built.
type recipe struct {
	suggestions    set
	config, script string
	instead        family
	sanitized      bool
	// earlier is a variant's. Such a recipe is never built ahead.
	earlier revision.Files
}

func (r recipe) key() string {
	return fmt.Sprintln(r.suggestions.trial().Name(), r.config, r.script, r.instead, r.sanitized)
}

// timedRecipe builds a set for the timed configuration.
func (b *bench) timedRecipe(suggestions set) recipe {
	return recipe{suggestions: suggestions, config: b.config.Name, script: b.config.Compile, instead: b.instead}
}

// builtCopy is a scratch copy after its build script.
type builtCopy struct {
	scratch *scratch.Copy
	env     proc.Env
	result  proc.Result
	err     error
}

// patched returns the user's tree with some patches replaced by suggestions.
func (b *bench) patched(cleared []patch.Patch, suggestions []pipeline.Suggestion) (*patch.Tree, error) {
	tree, err := patch.OpenTree(b.project)
	if err != nil {
		return nil, err
	}
	if _, err := tree.RollbackEach(cleared); err != nil {
		return nil, err
	}
	for _, s := range suggestions {
		if err := tree.Apply(s.Patch); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// build returns a variant that is ready to run, or rejected. Errors are lathe's own, or ctx's.
func (b *bench) build(ctx context.Context, suggestions set) (*variant, error) {
	v := &variant{Trial: suggestions.trial(), suggestions: suggestions}
	b.variants = append(b.variants, v)
	for _, s := range suggestions {
		v.rounds = v.rounds || b.analysis.LoopOf(s).Pragma.Rounds
	}
	return v, b.compile(ctx, v, b.config.Compile)
}

// compile is buildCopy for the timed configuration, and rejects the variant if the script fails.
func (b *bench) compile(ctx context.Context, v *variant, script string) error {
	r := b.timedRecipe(v.suggestions)
	r.script, r.earlier = script, v.earlier
	result, err := b.buildCopy(ctx, v, r)
	if v.build = result; err != nil || v.Outcome != Valid || script == "" {
		return err
	}
	if err := b.settle(ctx, v, script, result, Failed); err != nil {
		return err
	}
	return b.checkSwaps(v)
}

// buildCopy gives a variant a fresh copy that is built, so that only objects of equal text come from another variant.
// The caller discards the variant, also after an error.
func (b *bench) buildCopy(ctx context.Context, v *variant, r recipe) (proc.Result, error) {
	b.buildAhead(ctx, r)
	built := b.ahead[r.key()]
	delete(b.ahead, r.key())
	v.scratch, v.env = built.scratch, built.env
	if conflict := (*patch.Conflict)(nil); errors.As(built.err, &conflict) {
		v.reject(NotApplied, -1, built.err)
		return proc.Result{}, nil
	}
	return built.result, built.err
}

// buildAhead makes several builds at once, for buildCopy to take. Nothing is timed meanwhile.
func (b *bench) buildAhead(ctx context.Context, recipes ...recipe) {
	var building sync.WaitGroup
	for _, r := range recipes[:min(len(recipes), b.machine.CPUs())] {
		if b.ahead[r.key()] != nil {
			continue
		}
		built := &builtCopy{}
		b.ahead[r.key()] = built
		if built.err = b.stage(ctx, built, r); built.err == nil && r.script != "" {
			building.Go(func() { built.result, built.err = built.scratch.Build(ctx, r.script, built.env, 0) })
		}
	}
	building.Wait()
}

func (b *bench) stage(ctx context.Context, into *builtCopy, r recipe) error {
	tree, err := b.patched(b.cleared, r.suggestions)
	if err != nil {
		return err
	}
	if into.scratch, err = scratch.New(ctx, b.project, r.config, tree.Overlay()); err != nil {
		return err
	}
	if err := into.scratch.Replace(r.earlier); err != nil {
		return err
	}
	if b.objects == "" {
		if err := b.prepare(ctx, into.scratch); err != nil {
			return err
		}
	}
	build := b.compilers.standIns(r.instead)
	build.Cache, build.RaceCheck = b.objects, r.sanitized
	into.env, err = build.Env(into.scratch.Env(b.settings, b.threads), into.scratch.Spare)
	return err
}

// prepare does what needs the first copy, which is the baseline's and lasts to the end.
func (b *bench) prepare(ctx context.Context, first *scratch.Copy) (err error) {
	if len(b.launcher) > 0 {
		if b.cpus, err = b.launcher.countCPUs(ctx, first, b.project.Env); err != nil {
			return err
		}
	}
	b.threads, b.objects = cmp.Or(b.threads, b.cpus), filepath.Join(first.Spare, "objects")
	return os.Mkdir(b.objects, 0o700)
}

// settle records a run of an untimed script, and rejects the variant if it failed.
func (b *bench) settle(ctx context.Context, v *variant, script string, result proc.Result, outcome Outcome) error {
	if result.Code != 0 {
		v.reject(outcome, result.Code, &project.ScriptError{Script: script, Result: result})
	}
	if b.instead != "" {
		return nil
	}
	return b.project.Record(ctx, b.config.Name, script, project.Parallel, project.NewRun(v.Variant, b.threads, v.IDs, project.Timing{}, result))
}

// callsOtherThan reports whether the project's own build compiles anything with another family.
func (b *bench) callsOtherThan(compiler family) bool {
	return slices.ContainsFunc(b.baseline.compiled, func(c wrapper.Compilation) bool { return c.Clang != (compiler == clangFamily) })
}
