package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/outcome"
)

// baselineRuns is how many runs of the unpatched program show what varies in its output.
const baselineRuns = 3

var errUnsteady = errors.New("the unpatched program's output differs too much from run to run to be compared: " +
	"make it repeatable, or give the configuration a validate.sh")

// expected is the reference, with the runs that it is made of.
type expected struct {
	outcome.Reference
	runs []outcome.Output
}

func (e *expected) learn(out outcome.Output) error {
	if len(e.runs) < baselineRuns {
		e.runs = append(e.runs, out)
		e.Reference = outcome.NewReference(e.runs)
	}
	if slices.Contains(e.Unstable, outcome.Stdout) {
		return errUnsteady
	}
	return nil
}

// difference compares an output with the baseline's. Only where the two differ is it worth more of the
// baseline's runs, to learn what varies anyway.
func (b *bench) difference(ctx context.Context, out outcome.Output, tolerant bool) (string, error) {
	for b.baseline.Outcome == Valid && len(b.expected.runs) < baselineRuns && (len(b.expected.runs) == 0 || b.expected.Difference(out, tolerant) != "") {
		if err := b.runAndCheck(ctx, b.baseline, 0); err != nil {
			return "", err
		}
	}
	return b.expected.Difference(out, tolerant), nil
}

// compareOutput rejects a variant whose output is not the serial one.
func (b *bench) compareOutput(ctx context.Context, v *variant, out outcome.Output) (err error) {
	serial := cmp.Or(b.own, b).serialFor(v.suggestions)
	if serial.baseline == nil {
		if serial.baseline, err = serial.build(ctx, serial.base); err != nil {
			return err
		}
	}
	difference, err := serial.difference(ctx, out, v.rounds)
	if serial.base != nil && errors.Is(err, errUnsteady) {
		serial.baseline.reject(Invalid, 0, errors.New("its output differs from run to run"))
	} else if err != nil {
		return err
	}
	if serial.base != nil && serial.baseline.Outcome != Valid {
		v.reject(serial.baseline.Outcome, serial.baseline.Code, fmt.Errorf("on one thread, %w", serial.baseline.fault))
	} else if difference != "" {
		v.reject(Invalid, 0, errors.New("the output changed: "+difference))
	}
	return nil
}

// changingOutput returns the rewrites after which the program prints other numbers, as the user allowed. It is nil without any.
func (s set) changingOutput() (changing set) {
	for _, x := range s {
		if x.Offer != nil && x.Offer.ChangesOutput {
			changing = append(changing, x)
		}
	}
	return changing
}

// serialFor returns the bench whose baseline a set's output must match. That is this one, unless
// the set has rewrites that change the output: then it is the program with only those, on one thread.
func (b *bench) serialFor(suggestions []pipeline.Suggestion) *bench {
	changing := set(suggestions).changingOutput()
	if changing == nil {
		return b
	}
	name := changing.trial().Name()
	if b.rewritten[name] == nil {
		b.rewritten[name] = b.using(b.instead).rebased(changing)
	}
	return b.rewritten[name]
}

// rebased makes a copy of a bench start afresh, with a baseline that has some rewrites.
func (b *bench) rebased(base set) *bench {
	if b.base, b.baseline, b.expected = base, nil, (expected{}); base != nil {
		b.threads = 1
	}
	return b
}

// describeChange says how a valid set's output departs from the original's, where the user allowed that.
func (b *bench) describeChange(v *variant) string {
	changing := v.suggestions.changingOutput()
	if changing == nil || v.Outcome != Valid {
		return ""
	}
	if runs := b.serialFor(changing).expected.runs; len(runs) > 0 {
		return b.expected.Difference(runs[0], false)
	}
	return cmp.Or(changing[0].Offer.Difference, "the random numbers are others")
}
