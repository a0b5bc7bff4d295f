package tune

import (
	"context"
	"slices"
	"time"

	"lathe/internal/base/contention"
)

// race is a comparison of two variants' times.
type race struct {
	challenger, incumbent []float64
	won                   bool
	// doubt is the interference that may have decided it.
	doubt contention.Loss
}

// compare runs two variants in turns, so that both meet the same noise, until it is clear whether
// the challenger is faster or one of them is rejected.
// It counts the rounds of an earlier race between the two as its first.
func (b *bench) compare(ctx context.Context, challenger, incumbent *variant, s standard, earlier race) (race, error) {
	firstOwn, firstOther := len(challenger.Times), len(incumbent.Times)
	// A step of the search counts the incumbent's last runs again, unless the machine was busy then.
	for s.hasty && firstOther > 0 && len(incumbent.Times)-firstOther < s.rounds && incumbent.losses[firstOther-1].Share == 0 {
		firstOther--
	}
	r := race{challenger: earlier.challenger, incumbent: earlier.incumbent}
	if r.won = len(r.challenger) > 0 && s.judge(r.challenger, r.incumbent) == faster; r.won {
		return r, nil
	}
	for round := 1; ; round++ {
		limit := checkSlowdown * b.baseline.limit()
		if s.hasty && round == 1 {
			limit = incumbent.limit()
		}
		if challenger.Outcome == Valid {
			if err := b.measure(ctx, challenger, limit); err != nil {
				return r, err
			}
		}
		if challenger.Outcome != Valid {
			if challenger.wasStopped() {
				r.doubt = worst(challenger.losses...)
			}
			return r, nil
		}
		if len(incumbent.Times) < firstOther+round {
			if err := b.measure(ctx, incumbent, b.patientLimit(incumbent)); err != nil || incumbent.Outcome != Valid {
				return r, err
			}
		}
		r.challenger, r.incumbent = slices.Concat(earlier.challenger, challenger.Times[firstOwn:]), slices.Concat(earlier.incumbent, incumbent.Times[firstOther:][:round])
		ruling := s.judge(r.challenger, r.incumbent)
		if ruling == undecided {
			continue
		}
		// Threads that wait for a delayed one lose more than the delay, so no allowance saves a disturbed loser.
		if r.won = ruling == faster; !r.won {
			if !slices.Contains(challenger.losses[firstOwn:], contention.Loss{}) {
				r.doubt = worst(challenger.losses[firstOwn:]...)
			}
		} else if s.judge(r.challenger, slices.Concat(earlier.incumbent, incumbent.undisturbedTimes()[firstOther:][:round])) != faster {
			r.doubt = worst(incumbent.losses[firstOther:]...)
		}
		return r, nil
	}
}

// patientLimit only ends a run that hangs.
func (b *bench) patientLimit(v *variant) time.Duration {
	if v == b.baseline {
		return 0
	}
	return checkSlowdown * b.baseline.limit()
}

// undisturbedTimes are the least that the runs could have taken on an idle machine.
func (v *variant) undisturbedTimes() []float64 {
	times := slices.Clone(v.Times)
	for i, loss := range v.losses {
		times[i] *= 1 - loss.Share
	}
	return times
}

// raceBaseline settles whether a search's winner beats the unpatched program. The runs that picked it are biased
// in its favour. Unless its lead is beyond any such bias, the level of the test is shared among all the sets that ran.
func (b *bench) raceBaseline(ctx context.Context, v *variant) (race, error) {
	for worst(b.baseline.losses...).Share == 0 && b.baseline.Outcome == Valid && len(v.Times) >= searching.rounds && isClearlyFaster(v.Times, b.baseline.Times) {
		if isSteady(b.baseline.Times) {
			return race{challenger: slices.Clone(v.Times), incumbent: slices.Clone(b.baseline.Times), won: true}, nil
		}
		if err := b.measure(ctx, b.baseline, 0); err != nil {
			return race{}, err
		}
	}
	if len(v.lead.challenger) == 0 || worst(b.baseline.losses...).Share > 0 {
		return b.compare(ctx, v, b.baseline, confirming, race{})
	}
	return b.compare(ctx, v, b.baseline, confirming.among(len(b.variants)-1), v.lead)
}
