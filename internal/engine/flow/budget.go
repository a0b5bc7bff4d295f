package flow

import "context"

const (
	// budget is in steps, each of which handles one origin, instruction or access. Solving a function, or several
	// that call each other, may take that many, and so may judging a loop.
	budget = 100_000_000
	// stepsPerLook is how often the context is consulted.
	stepsPerLook = 1 << 16
)

// meter counts the steps of the work at hand.
type meter struct {
	ctx context.Context
	// Budget is the constant, unless a test lowers it.
	Budget          int
	metering        bool
	left, sinceLook int
}

type exhausted struct{}

// Spend counts steps. It ends the innermost call of Within when that is out of them, or the context is done.
func (m *meter) Spend(steps int) {
	if !m.metering {
		return
	}
	m.left, m.sinceLook = m.left-steps, m.sinceLook+steps
	if m.sinceLook > stepsPerLook {
		if m.sinceLook = 0; m.ctx.Err() != nil {
			m.left = -1
		}
	}
	if m.left < 0 {
		panic(exhausted{})
	}
}

// Within runs some work on a budget of its own, and reports whether it finished.
func (m *meter) Within(steps int, work func()) (finished bool) {
	outer := *m
	defer func() {
		m.metering, m.left = outer.metering, outer.left
		if cause := recover(); cause != nil && cause != (exhausted{}) {
			panic(cause)
		}
	}()
	if m.metering, m.left = true, steps; m.ctx.Err() != nil {
		return false
	}
	work()
	return true
}

// unmetered runs work that is known to be short.
func (m *meter) unmetered(work func()) {
	metering := m.metering
	m.metering = false
	work()
	m.metering = metering
}
