// Package remedy lets a message name what its reader can do next, without knowing who reads it.
// An agent is told to call gather_data, and a person to run `lathe analyze`: each front end has a Wording.
package remedy

// Action is something that lathe can be asked to do.
type Action int

// The actions. A new one needs a name in each front end's wording.go.
const (
	Initialize Action = iota + 1
	Reset
	SetBuild
	AddConfiguration
	AddValidation
	Status
	Analyze
	// Reanalyze analyses even if nothing seems to have changed.
	Reanalyze
	// AnalyzeTimed also times a plain build, and AnalyzeMore profiles further inputs.
	AnalyzeTimed
	AnalyzeMore
	// Allow analyses with consent to the rewrite that is its subject, and Rewrite with a request for the loop that is.
	Allow
	Rewrite
	Tune
	TuneAndApply
	// Apply has the suggestions' ids as its subjects.
	Apply
	Rollback
	ListPatches
	ListRuns
	ListEffects
	ListCompilers
	Explain
	Check
	// Set stands for an argument, whose name in the tools is its subject.
	Set
)

// plainNames are for a reader who is not known, such as a log's.
var plainNames = [...]string{
	Initialize: "the project's initialization", Reset: "a reset", SetBuild: "the setup of the build",
	AddConfiguration: "the setup of a configuration", AddValidation: "a validation script", Status: "the project's status",
	Analyze: "the analysis", Reanalyze: "a forced analysis", AnalyzeTimed: "a timed analysis", AnalyzeMore: "the analysis on",
	Allow: "the analysis with consent", Rewrite: "the analysis with a request for the rewrite",
	Tune: "the tuner", TuneAndApply: "the tuner, and let it apply its choice", Apply: "the patcher", Rollback: "a rollback",
	ListPatches: "the list of patches", ListRuns: "the list of runs", ListEffects: "the list of side effects",
	ListCompilers: "the list of compilers", Explain: "a loop's explanation", Check: "the check of OpenMP", Set: "",
}

// Actions returns them all.
func Actions() (all []Action) {
	for a := Initialize; int(a) < len(plainNames); a++ {
		all = append(all, a)
	}
	return all
}

// Remedy is an action as a part of a sentence. An Action alone is an order, such as "call gather_data".
type Remedy struct {
	Action   Action   `json:"action"`
	Subjects []string `json:"subjects,omitempty"`
	// Noun leaves the verb out.
	Noun bool `json:"noun,omitempty"`
}

// Name is the action without a verb, such as "gather_data".
func (a Action) Name() Remedy { return Remedy{Action: a, Noun: true} }

// Of is the order to do the action with some subjects.
func (a Action) Of(subjects ...string) Remedy { return Remedy{Action: a, Subjects: subjects} }

// Argument names a tool's argument, for which a command may have a flag.
func Argument(name string) Remedy { return Remedy{Action: Set, Subjects: []string{name}, Noun: true} }

// Wording is how one front end spells remedies.
type Wording struct {
	// Verb starts an order, in lower case.
	Verb string
	Name func(Remedy) string
}

var plain = Wording{Verb: "run", Name: func(r Remedy) string {
	if r.Action == Set {
		return r.Subjects[0]
	}
	return plainNames[r.Action]
}}
