package verdict

import (
	"lathe/internal/source"
)

// Result is everything that one analysis found. It is stored as JSON.
type Result struct {
	// Loops holds one verdict per source loop of the project, by file and position, and then the hot constructs.
	Loops []Loop `json:"loops"`
	// Work is the whole run's, in the unit of Loop.Work.
	Work uint64 `json:"work"`
	// HasGaps is set when recording was paused to keep a budget.
	HasGaps bool `json:"has_gaps,omitempty"`
	// Warnings say what the profile could not see.
	Warnings []string `json:"warnings,omitempty"`
}

// Place is a line of a source file. File is relative to the project root, with slashes.
type Place = source.Place

// Loop is the verdict on one source loop, over all its template instances and calling contexts.
type Loop struct {
	// Span starts at the keyword, or at the macro that spells the loop.
	source.Span
	// Construct is empty for a loop statement.
	Construct Construct `json:"construct,omitempty"`
	// Function is the enclosing function's qualified name, without parameters.
	Function string `json:"function"`
	// Units are the ids of the translation units that compile the loop.
	Units []string `json:"units"`
	// Inside holds the indexes in Result.Loops of the loops around this one, also through calls.
	Inside []int `json:"inside,omitempty"`
	// Work estimates the instructions run in the loop and its callees.
	Work     uint64   `json:"work"`
	Evidence Evidence `json:"evidence"`
	// Pragma is nil when the loop is refused. Reasons says why one pragma is not enough, most telling first.
	Pragma  *Pragma  `json:"pragma,omitempty"`
	Reasons []Reason `json:"reasons,omitempty"`
	// Existing is set for a loop that has a directive, or that could take the place of those inside it.
	Existing *Existing `json:"existing,omitempty"`
}

// Construct is something other than a loop statement that holds repeated work. Result.Loops has those that are hot.
type Construct string

// The constructs.
const (
	// Algorithm is a call such as std::transform.
	Algorithm Construct = "algorithm"
	// Recursion is a recursive function. Its Evidence counts the outermost calls as entries, and all calls as iterations.
	Recursion Construct = "recursion"
	// Calls are costly calls that follow one another.
	Calls Construct = "calls"
)

// Basis says why a loop's iterations are independent.
type Basis string

// The bases, from the strongest to the weakest.
const (
	// Proved holds on every input for which the serial program is defined and does not fail.
	Proved Basis = "proved"
	// Guarded is proved under a condition that the pragma tests when the loop starts.
	Guarded Basis = "guarded"
	// Observed held in the profiled runs, and holds elsewhere if the assumptions do.
	Observed Basis = "observed"
)

// Evidence is what a verdict rests on.
type Evidence struct {
	// Basis is empty for a loop that is refused. Assumes holds the sentences that an observed one rests on.
	Basis   Basis    `json:"basis,omitempty"`
	Assumes []string `json:"assumes,omitempty"`
	// Entries counts how often the loop started, and Iterations adds up all those runs.
	Entries    uint64 `json:"entries"`
	Iterations uint64 `json:"iterations"`
	// Seen is set if recording was paused. Those two counts are then estimates.
	Seen *Seen `json:"seen,omitempty"`
	// UnrunLines are the lines of the body that were never seen to run.
	UnrunLines []int `json:"unrun_lines,omitempty"`
	// DataDependent names the arrays whose independence rests on input data, such as an index array.
	DataDependent []string `json:"data_dependent,omitempty"`
}

// Pragma is the `#pragma omp parallel for` that makes a loop parallel.
type Pragma struct {
	// Clauses are spelled in full, such as "private(j, k)" or "reduction(+:sum)".
	Clauses []string `json:"clauses,omitempty"`
	// Guard is the condition for the pragma's if clause, or empty.
	Guard string `json:"guard,omitempty"`
	// Reduces is set when a clause is a reduction.
	Reduces bool `json:"reduces,omitempty"`
	// Rounds is set when a floating-point sum or product is reordered, so that last digits may change.
	Rounds bool `json:"rounds,omitempty"`
	// Prelude is a statement that must stand on the line before the pragma, or empty.
	// It keeps the counter's serial value when the loop runs zero times.
	Prelude string `json:"prelude,omitempty"`
	// Latitude is what a tuner may add.
	Latitude Latitude `json:"latitude,omitzero"`
}

// ReasonKind classifies a refusal.
type ReasonKind string

// The kinds of refusal. The first four are DiscoPoP's.
const (
	CarriedDependency ReasonKind = "loop_carried_dependency"
	StaticDependency  ReasonKind = "unprivatizable_static_dependency"
	TooFewIterations  ReasonKind = "too_few_iterations"
	EarlyExit         ReasonKind = "early_exit"
	NotCanonical      ReasonKind = "not_canonical_form"
	UnknownCall       ReasonKind = "unknown_call"
	SideEffect        ReasonKind = "side_effect"
	AlreadyParallel   ReasonKind = "already_parallel"
	NotProfiled       ReasonKind = "not_profiled"
	// TooComplex is for a loop on which the analysis ran out of its budget.
	TooComplex ReasonKind = "too_complex"
	// NotPatchable is for a loop whose pragma cannot be placed or does not compile.
	NotPatchable ReasonKind = "not_patchable"
)

// Reason is one obstacle to running a loop in parallel.
type Reason struct {
	Kind    ReasonKind `json:"kind"`
	Message string     `json:"message"`
	// Hint is a step that was checked to remove the obstacle and keep the output, or empty.
	Hint       string      `json:"hint,omitempty"`
	Dependency *Dependency `json:"dependency,omitempty"`
}

// Dependency orders two accesses to one location. Source is the earlier.
type Dependency struct {
	// Type is RAW, WAR or WAW.
	Type     string `json:"type"`
	Variable string `json:"variable"`
	// Element is set when the location is an element or a field of Variable.
	Element bool  `json:"element,omitempty"`
	Source  Place `json:"source"`
	Sink    Place `json:"sink"`
	// Observed is set when the run showed it; otherwise it was read from the code.
	Observed bool `json:"observed,omitempty"`
}
