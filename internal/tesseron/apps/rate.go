package apps

import (
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// allowance is how much may come at once, and how much in the long run.
type allowance struct{ burst, perSecond int }

func (a allowance) limiter() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(a.perSecond), a.burst)
}

const (
	// A directory bears more wrong codes than a session, so that one session cannot lock the others out.
	sessionMisses, directoryMisses = 5, 20
	// lockout is both the time in which misses count and the time for which they lock.
	lockout = time.Minute
)

// guesses slows down the guessing of claim codes.
type guesses struct {
	misses      []time.Time
	lockedUntil time.Time
}

func (g *guesses) miss(now time.Time, most int) {
	g.misses = append(slices.DeleteFunc(g.misses, func(at time.Time) bool { return now.Sub(at) >= lockout }), now)
	if len(g.misses) >= most {
		g.misses, g.lockedUntil = nil, now.Add(lockout)
	}
}
