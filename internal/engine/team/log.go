package team

import (
	"strconv"
	"strings"
)

// event is a line of the runtime's log: a name, the key of a construct, and more numbers.
//
//	ran                    a team began
//	loop DIRECTIVE MANY    it shared out a loop, of more than one iteration if MANY is 1
//	task DIRECTIVE         it deferred a task
//	simd MANY              a simd loop ended
//	race BETWEEN DISTANCE  and for each of two accesses: SITE WRITES DIRECTIVE
//	personal               two iterations or tasks of one thread met in what may be its own share
//	unset SITE DIRECTIVE   a private copy was read before it was written
//	stale SITE             an original was read after the construct, which may be a task, had changed its copy
//	changed SITE           a firstprivate copy ended with another value
//	opaque SITE            a call went to code that this unit knows nothing of
//	deadlock SITE, stuck   all threads waited; stuck if one was in a task that might have been put off
type event struct {
	name      string
	construct uint64
	values    []uint64
}

var eventLengths = map[string]int{
	"ran": 0, "loop": 2, "task": 1, "simd": 1, "race": 8, "personal": 0, "unset": 2, "stale": 1, "changed": 1, "opaque": 1, "deadlock": 1, "stuck": 1,
}

// between is the enumeration of runtime/races.h.
type between uint64

const (
	betweenThreads between = iota + 1
	betweenIterations
	betweenTasks
	betweenLanes
)

// parseLog skips a line that is cut short or damaged, as a crashing program may leave it.
func parseLog(text string) (events []event) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || !strings.HasSuffix(line, "\n") {
			continue
		}
		var values []uint64
		for _, field := range fields[1:] {
			if value, err := strconv.ParseUint(field, 16, 64); err == nil {
				values = append(values, value)
			}
		}
		if length, isKnown := eventLengths[fields[0]]; isKnown && len(values) == length+1 && len(fields) == length+2 {
			events = append(events, event{fields[0], values[0], values[1:]})
		}
	}
	return events
}
