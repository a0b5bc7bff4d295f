package verdict

import (
	"fmt"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// Obstacle is one thing that keeps a loop from running in parallel. Study.Judge fills in what a transform needs to know of it.
type Obstacle struct {
	Reason
	// IsHeader is set when only the loop's header is at fault, and MustLead when the code decides whether there is a next iteration.
	IsHeader, MustLead bool
	// At holds the offsets, in the loop's file, of the code under which its accesses lie. If it is empty, moving code cannot help.
	At []int
	// Data is what the iterations share, as far as it has a name.
	Data []*Datum
	// Prints is set for output, and Streams names where that goes, as far as the loop's own text does.
	Prints  bool
	Streams []string
	// Draws is set for calls of rand or its kin.
	Draws bool
	// Throws is set for an exception that may leave the loop.
	Throws bool

	// cause is what the obstacles that count as one have in common, and count how many they are.
	cause           string
	count           int
	places, effects []located
	memory          flow.Origins
}

func (l *instance) refuse(kind ReasonKind, format string, args ...any) *Obstacle {
	o := &Obstacle{Reason: Reason{Kind: kind, Message: fmt.Sprintf(format, args...)}, count: 1}
	l.obstacles = append(l.obstacles, o)
	return o
}

// refuseOnce is refuse, unless there is an obstacle of that kind and cause already.
func (l *instance) refuseOnce(kind ReasonKind, cause, format string, args ...any) *Obstacle {
	for _, o := range l.obstacles {
		if o.Kind == kind && o.cause == cause {
			o.count++
			return o
		}
	}
	o := l.refuse(kind, format, args...)
	o.cause = cause
	return o
}

func (o *Obstacle) under(places ...located) *Obstacle {
	o.places = append(o.places, places...)
	return o
}

func (o *Obstacle) underAll(f *frame, instrs []*ir.Instr) *Obstacle {
	for _, in := range instrs {
		o.under(located{f, in})
	}
	return o
}

// causedBy adds a call with an effect outside the program's memory.
func (o *Obstacle) causedBy(call located) *Obstacle {
	o.effects = append(o.effects, call)
	return o.under(call)
}

func (o *Obstacle) about(memory ...flow.Origins) *Obstacle {
	for _, origins := range memory {
		o.memory = append(o.memory, origins...)
	}
	return o
}

func (o *Obstacle) reason() Reason {
	reason := o.Reason
	if o.count == 2 {
		reason.Message += " (and one more such call)"
	} else if o.count > 2 {
		reason.Message += fmt.Sprintf(" (and %d more such calls)", o.count-1)
	}
	return reason
}
