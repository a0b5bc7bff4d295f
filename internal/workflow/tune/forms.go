package tune

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/pipeline"
)

// In the profile's unit of work, about one instruction.
const (
	// regionWork repays waking the threads, and chunkWork handing out one chunk of a dynamic schedule.
	regionWork = estimate.RegionWork
	chunkWork  = 4096
	// With fewer iterations than this for each thread, some threads are left waiting.
	iterationsPerThread = 8
	// More chunks than this for each thread balance no better.
	ampleChunks = 128
)

// form is what is added to a suggestion's own clauses.
type form struct{ collapse, schedule, condition string }

func (f form) String() string {
	return strings.Join(slices.DeleteFunc([]string{f.collapse, f.schedule, f.condition}, func(clause string) bool { return clause == "" }), " ")
}

// forms returns the variants of a suggestion that are worth measuring, the likeliest first.
func forms(x pipeline.Suggestion, loop verdict.Loop, threads int) []pipeline.Suggestion {
	latitude := loop.Pragma.Latitude
	var likeliest form
	if latitude.Uneven {
		likeliest.schedule = dynamicSchedule(loop, threads)
	}
	if enough := powerOfTwoFrom(regionWork / iterationWork(loop)); latitude.Length != "" && enough > 2 && 2*meanLength(loop) <= latitude.Longest {
		likeliest.condition = fmt.Sprintf("if(%s >= %d)", latitude.Length, enough)
	}
	all := []form{likeliest}
	if isShort(loop, threads) && latitude.Collapse > 1 {
		all = append(all, form{collapse: fmt.Sprintf("collapse(%d)", latitude.Collapse)})
	}
	// Branches make iterations uneven too, and the profile does not count those.
	if latitude.Uneven {
		all = append(all, form{condition: likeliest.condition})
	} else if iterationWork(loop) >= chunkWork {
		all = append(all, form{schedule: dynamicSchedule(loop, threads), condition: likeliest.condition})
	}
	all = append(all, form{schedule: likeliest.schedule})

	var variants []pipeline.Suggestion
	for _, f := range all {
		if tuned := x.Tuned(f.String()); !slices.Contains(variants, tuned) {
			variants = append(variants, tuned)
		}
	}
	return variants
}

func dynamicSchedule(loop verdict.Loop, threads int) string {
	if !loop.Pragma.Latitude.AnyOrder {
		return ""
	}
	perThread := meanLength(loop) / uint64(threads)
	// Where iterations abound, larger chunks still balance, and keep neighbouring results on one thread.
	wanted := max(chunkWork/iterationWork(loop), min(perThread/ampleChunks, ampleChunks))
	if chunk := powerOfTwoFrom(min(wanted, perThread/iterationsPerThread)); chunk > 1 {
		return fmt.Sprintf("schedule(dynamic, %d)", chunk)
	}
	return "schedule(dynamic)"
}

// isShort reports whether a loop has too few iterations to keep all threads busy.
func isShort(loop verdict.Loop, threads int) bool {
	return meanLength(loop) < uint64(threads*iterationsPerThread)
}

func meanLength(loop verdict.Loop) uint64 {
	return loop.Evidence.Iterations / max(loop.Evidence.Entries, 1)
}

func iterationWork(loop verdict.Loop) uint64 {
	return max(loop.Work/max(loop.Evidence.Iterations, 1), 1)
}

func entryWork(loop verdict.Loop) uint64 { return loop.Work / max(loop.Evidence.Entries, 1) }

func powerOfTwoFrom(n uint64) uint64 { return 1 << bits.Len64(max(n, 1)-1) }
