// Package team checks the OpenMP of a program by running it.
//
// Clang compiles the program with -fopenmp, and so applies its clauses. A Rewriter then adds a hook to each access, and sends
// the calls of the OpenMP library to the runtime in runtime/. There a team's threads take turns, and every two accesses
// that any schedule could run side by side are compared. A Program turns the runtime's log into a verdict for each construct.
package team

import (
	"embed"
	"fmt"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/source"
)

// Runtime holds the C sources under runtime/.
//
//go:embed runtime/*.c runtime/*.h
var Runtime embed.FS

// Threads is the size of a team, unless the program or its script asks for another.
const Threads = 4

// Verdict is what a check says of a construct.
type Verdict string

// The verdicts, from the worst.
const (
	Fault   Verdict = "fault"
	Unknown Verdict = "unknown"
	NotRun  Verdict = "not_run"
	Clean   Verdict = "clean"
)

// Construct is a parallel region or a simd loop, with all that runs inside it. A directive that
// shares work out is one too if it never ran in a team.
type Construct struct {
	source.Place
	// EndLine is the last line of a region that has code.
	EndLine   int       `json:"end_line,omitempty"`
	Directive string    `json:"directive"`
	Verdict   Verdict   `json:"verdict"`
	Findings  []Finding `json:"findings"`
	// FindingsOmitted counts the variables past MaxFindings.
	FindingsOmitted int `json:"findings_omitted,omitempty"`
	// Basis and Assumes are set for a clean construct, and Reason for one that is unknown or did not run.
	Basis   string   `json:"basis,omitempty"`
	Assumes []string `json:"assumes,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	// Inner lists the other directives that shared out work in it.
	Inner []source.Place `json:"inner,omitempty"`
	// Mend holds directives with the clauses that would end every finding, or is empty.
	Mend []Edit `json:"mend,omitempty"`
	// NeedsThreads marks an unknown construct that a run on the real OpenMP library could decide.
	NeedsThreads bool `json:"-"`
}

// MaxFindings is how many a construct lists.
const MaxFindings = 10

// Kind is the sort of a finding.
type Kind string

// The kinds of finding.
const (
	Race          Kind = "race"
	HiddenState   Kind = "hidden_state"
	Lanes         Kind = "simd_dependency"
	UnsetCopy     Kind = "unset_copy"
	LostValue     Kind = "lost_value"
	WrongOperator Kind = "wrong_reduction"
	Deadlock      Kind = "deadlock"
)

// Finding is what is wrong with one variable.
type Finding struct {
	Kind     Kind   `json:"kind"`
	Variable string `json:"variable"`
	// Accesses are the two that conflict, the earlier first. A wrong clause may have only one.
	Accesses []Access `json:"accesses"`
	Message  string   `json:"message"`
}

// Access is a read or a write in the project's code, or in a library that it calls there.
type Access struct {
	source.Position
	// Kind is "read" or "write".
	Kind string `json:"kind"`
	Call string `json:"call,omitempty"`
}

// Edit is the new text of the directive that starts on a line. It has as many lines as the old one.
type Edit struct {
	source.Place
	Text string `json:"text"`
}

// Env returns the environment of a run that appends to a log. If only is not nil, other constructs run on one thread, unchecked.
func Env(base proc.Env, log string, only []source.Place) proc.Env {
	env := base.With("LATHE_CHECK_LOG", log).With("OMP_NUM_THREADS", strconv.Itoa(Threads)).Without("LATHE_CHECK_ONLY")
	if only == nil {
		return env
	}
	var keys strings.Builder
	for _, at := range only {
		fmt.Fprintf(&keys, "%016x,", directiveKey(at))
	}
	return env.With("LATHE_CHECK_ONLY", keys.String())
}
