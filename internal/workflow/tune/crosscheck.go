package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

// checkWithOtherCompiler builds a variant with the one of gcc and clang that the project does not call, and runs it once.
// Their OpenMP runtimes and code generators differ, so a wrong patch may work with one by luck.
// A project that calls both is tried with each alone.
func (b *bench) checkWithOtherCompiler(ctx context.Context, v *variant) error {
	var accounts []string
	for _, other := range []family{gccFamily, clangFamily} {
		if !b.callsOtherThan(other) {
			continue
		}
		account, err := b.checkWith(ctx, v, other)
		if err != nil || v.Outcome != Valid {
			return err
		}
		accounts = append(accounts, account)
	}
	if v.compilerCheck = strings.Join(accounts, "; "); v.compilerCheck == "" {
		v.compilerCheck = skippedPrefix + "the build calls neither gcc nor clang"
	}
	return nil
}

// checkWith rejects a variant, or says what ran.
func (b *bench) checkWith(ctx context.Context, v *variant, compiler family) (string, error) {
	if !b.has(compiler) {
		return fmt.Sprintf("%s%s is not on PATH", skippedPrefix, compiler), nil
	}
	other := b.using(compiler)
	defer other.discardAll()
	built, out, err := other.runOnce(ctx, v.suggestions)
	if err != nil {
		return "", err
	}
	if built.Outcome == Valid {
		return fmt.Sprintf("the same results with %s", compiler), nil
	}
	// The patches are to blame only for what the unpatched program does not do under that compiler too.
	serial, err := b.serialWith(ctx, compiler, v.suggestions.changingOutput())
	switch {
	case err != nil:
		return "", err
	case serial.obstacle != "":
		return skippedPrefix + serial.obstacle, nil
	case built.Outcome == Invalid && b.config.Validate == "":
		difference := serial.reference.Difference(out, built.rounds)
		if difference == "" {
			return fmt.Sprintf("with %s, the results of the unpatched program under that compiler", compiler), nil
		}
		built.fault = errors.New("the output changed: " + difference)
	}
	v.reject(built.Outcome, built.Code, fmt.Errorf("with %s, %w", compiler, built.fault))
	return "", nil
}

func (b *bench) has(compiler family) bool {
	gcc, _ := toolchain.FindGCC(b.project.Env)
	return compiler == gccFamily && gcc != "" || compiler == clangFamily && b.compilers.clang != nil
}

// using returns a bench for another compiler, which starts with this one's expectations. The caller discards its variants.
func (b *bench) using(compiler family) *bench {
	other := *b
	other.own, other.instead, other.variants, other.swaps = b, compiler, nil, maps.Clone(b.swaps)
	return &other
}

func (b *bench) runOnce(ctx context.Context, suggestions set) (*variant, outcome.Output, error) {
	v, err := b.build(ctx, suggestions)
	if err != nil || v.Outcome != Valid {
		return v, nil, err
	}
	out, err := b.execute(ctx, v, checkSlowdown*b.baseline.limit())
	if err != nil {
		return v, nil, err
	}
	return v, out, b.checkRun(ctx, v, out)
}

// serialResults is the unpatched program's output under one compiler, or the obstacle to having it.
type serialResults struct {
	reference outcome.Reference
	obstacle  string
}

func (b *bench) serialWith(ctx context.Context, compiler family, base set) (serialResults, error) {
	key := string(compiler) + base.trial().Name()
	if known, measured := b.serial[key]; measured {
		return known, nil
	}
	other := b.using(compiler).rebased(base)
	defer other.discardAll()
	err := other.measureBaseline(ctx, baselineRuns, other.runAndCheck, checkSlowdown*b.baseline.limit())
	results, unpatched := serialResults{reference: other.expected.Reference}, other.baseline
	swap := slices.IndexFunc(unpatched.compiled, func(c wrapper.Compilation) bool { return c.Swapped != "" && b.swaps[c.Source] == "" })
	switch {
	case ctx.Err() != nil:
		return results, ctx.Err()
	case base != nil && unpatched.Outcome != Valid: // The rewrites may be to blame, unless the original fails too.
		if results, err = b.serialWith(ctx, compiler, nil); err != nil {
			return results, err
		}
	case swap >= 0:
		results.obstacle = fmt.Sprintf("%s cannot build the unpatched program: %s", compiler, other.swaps[unpatched.compiled[swap].Source])
	case unpatched.Outcome != Valid && len(unpatched.runs) == 0:
		results.obstacle = fmt.Sprintf("%s cannot build the unpatched program: %s", compiler, unpatched.Detail)
	case unpatched.Outcome != Valid:
		results.obstacle = fmt.Sprintf("with %s even the unpatched program fails: %s", compiler, unpatched.Detail)
	case errors.Is(err, errUnsteady):
		results.obstacle = fmt.Sprintf("with %s the unpatched program's output differs from run to run", compiler)
	case err != nil:
		return results, err
	}
	b.serial[key] = results
	return results, nil
}

func (b *bench) discardAll() {
	for _, v := range b.variants {
		v.discard()
	}
}
