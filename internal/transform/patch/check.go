package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lathe/internal/base/proc"
	"lathe/internal/engine/verdict"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
)

// Unit is a translation unit of a scratch copy, with the patches in the files that it compiles.
type Unit struct {
	Source, Dir string
	CXX         bool
	Flags       []string
	Patches     []Patch
}

// Checker compiles patches in a scratch copy that has been built.
type Checker struct {
	// Unprofiled maps each file that was compiled without hooks to the source that it went into.
	Unprofiled map[string]string
	Scratch    *scratch.Copy
	Clang      toolchain.Clang
	Env        proc.Env
	Timeout    time.Duration
	// Sources holds the unpatched text, by file.
	Sources map[string]*Source
}

// trial is one unit under one compiler.
type trial struct {
	Unit
	compiler string
	// optional is set for gcc, which has no say about a unit that it rejects even unpatched.
	optional bool
	// lenient turns clang's warnings off.
	lenient bool
	// complaint is the compiler's first error with all patches in place, or empty.
	complaint string
}

// Check returns a refusal for each patch that a compiler rejects or crashes on. Every unit is compiled
// to an object once per compiler with all patches in place, and again only to narrow a failure down.
func (c Checker) Check(ctx context.Context, units []Unit) (map[Patch]*verdict.Reason, error) {
	var trials []*trial
	var all []Patch
	seen, refusals := map[Patch]bool{}, map[Patch]*verdict.Reason{}
	for _, unit := range units {
		clang, gcc := c.Clang.CC, "gcc"
		if unit.CXX {
			clang, gcc = c.Clang.CXX, "g++"
		}
		trials = append(trials, &trial{Unit: unit, compiler: clang})
		if path, err := c.Env.LookPath(gcc); err == nil {
			trials = append(trials, &trial{Unit: unit, compiler: path, optional: true})
		}
		for _, p := range unit.Patches {
			if !seen[p] {
				seen[p], all = true, append(all, p)
			}
			if reason := c.unseen(p); reason != "" {
				refusals[p] = &verdict.Reason{Kind: verdict.NotProfiled, Message: reason}
			}
		}
	}
	err := c.with(all, func() error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(runtime.NumCPU())
		for _, t := range trials {
			group.Go(func() (err error) {
				// No caller can recover a panic of this goroutine, and it would end the daemon.
				defer func() {
					if cause := recover(); cause != nil {
						err = fmt.Errorf("checking the patches of %s failed inside lathe: %v", filepath.Base(t.Source), cause)
					}
				}()
				t.complaint, err = c.compile(ctx, t)
				return err
			})
		}
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	for _, t := range trials {
		if t.complaint != "" {
			if err := c.blame(ctx, t, refusals); err != nil {
				return nil, err
			}
		}
	}
	return refusals, nil
}

// unseen says why a patched loop would run code that the profile did not see, or returns "".
func (c Checker) unseen(p Patch) string {
	if source := c.Unprofiled[p.File]; source != "" {
		return fmt.Sprintf("%s is also compiled into %s, which could not be instrumented, so what the loop does there was not seen", p.File, source)
	}
	return ""
}

// blame finds the patches that made a trial fail. Most faults show without optimization, where
// looking for them is several times quicker, so the unit's own flags get only what is left.
func (c Checker) blame(ctx context.Context, t *trial, refusals map[Patch]*verdict.Reason) error {
	quick := *t
	quick.Flags = slices.Concat(t.Flags, []string{"-O0", "-g0"})
	for _, stage := range []*trial{&quick, t} {
		suspects := slices.DeleteFunc(slices.Clone(t.Patches), func(p Patch) bool { return refusals[p] != nil })
		if len(suspects) == 0 {
			return nil
		}
		unpatched, err := c.sift(ctx, stage, suspects, refusals)
		if err != nil {
			return err
		}
		if unpatched != "" && stage == t && !t.optional {
			for _, p := range suspects {
				refusals[p] = Refusal(fmt.Sprintf("%s -fopenmp rejects the file even without the pragma: %s", filepath.Base(t.compiler), unpatched), "")
			}
		}
	}
	return nil
}

// sift refuses suspects until the rest compile together. If the unit fails without any, it returns that complaint instead.
func (c Checker) sift(ctx context.Context, t *trial, suspects []Patch, refusals map[Patch]*verdict.Reason) (unpatched string, err error) {
	try := func(patches []Patch) (complaint string, err error) {
		err = c.with(patches, func() (err error) {
			complaint, err = c.compile(ctx, t)
			return err
		})
		return complaint, err
	}
	complaint, err := try(suspects)
	if err != nil || complaint == "" {
		return "", err
	}
	if unpatched, err = try(nil); err == nil && unpatched != "" && !t.optional && !t.lenient {
		t.lenient = true // The unit may be written for gcc's warnings.
		return c.sift(ctx, t, suspects, refusals)
	} else if err != nil || unpatched != "" {
		return unpatched, err
	}
	// Equal pragmas tend to fail alike, and faults that lie side by side are the cheapest to find.
	slices.SortStableFunc(suspects, func(a, b Patch) int { return cmp.Compare(a.Directive, b.Directive) })
	faults, err := bisect(suspects, complaint, try)
	for p, complaint := range faults {
		refusals[p] = Refusal(fmt.Sprintf("`%s` does not compile with %s: %s", p.Directive, filepath.Base(t.compiler), complaint), "")
	}
	return "", err
}

// with runs action while patches are in the scratch copy.
func (c Checker) with(patches []Patch, action func() error) (err error) {
	byFile := ByFile(patches)
	defer func() {
		for file := range byFile {
			err = errors.Join(err, c.Scratch.Write(file, c.Sources[file].Bytes()))
		}
	}()
	for file, patches := range byFile {
		patched, err := c.Sources[file].RenderAs(file, patches)
		if err != nil {
			return err
		}
		if err := c.Scratch.Write(file, patched); err != nil {
			return err
		}
	}
	return action()
}

// compile returns the compiler's first error, or "" if it makes an object of the unit.
func (c Checker) compile(ctx context.Context, t *trial) (string, error) {
	// Some flags write files beside the object.
	output, err := os.MkdirTemp(c.Scratch.Spare, "check-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(output)
	args := slices.Concat(t.Flags, []string{"-fopenmp", "-fdiagnostics-color=never", "-c", "-o", filepath.Join(output, "unit.o")})
	if !t.optional {
		// The flags may be meant for gcc, or for a link as well.
		args = append(args, "-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-fno-crash-diagnostics")
	}
	if t.lenient {
		args = append(args, toolchain.LenientFlags...)
	}
	language := "c"
	if t.CXX {
		language = "c++"
	}
	dir := t.Dir
	if _, err := filepath.EvalSymlinks(dir); err != nil {
		dir = c.Scratch.Root // The build removed its own folder.
	}
	// Naming the frames of a crash takes clang longer than most compilations.
	env := c.Env.With("LC_ALL", "C").With("LLVM_DISABLE_SYMBOLIZATION", "1").With("TMPDIR", output)
	result, err := proc.Run(ctx, proc.Command{Path: t.compiler, Args: append(args, "-x", language, t.Source), Dir: dir, Env: env, Timeout: c.Timeout})
	if err != nil || result.Code == 0 {
		return "", err
	}
	complaint := toolchain.Complaint(result.Stderr)
	if complaint == "" {
		return "the compiler " + result.Ending(), nil
	}
	return c.Scratch.Original(strings.ReplaceAll(complaint, c.Scratch.Root+"/", "")), nil
}
