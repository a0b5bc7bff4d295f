package tools

import (
	"fmt"
	"strings"

	"lathe/internal/base/remedy"
)

// Wording spells remedies for an agent, as calls of the tools.
var Wording = remedy.Wording{Verb: "call", Name: func(r remedy.Remedy) string {
	switch r.Action {
	case remedy.Apply:
		return `manage_patches with action apply and suggestion_ids ["` + strings.Join(r.Subjects, `", "`) + `"]`
	case remedy.Allow:
		return fmt.Sprintf("gather_data with allow [%q]", r.Subjects[0])
	case remedy.Rewrite:
		return fmt.Sprintf("gather_data with rewrite_loops [%q]", r.Subjects[0])
	case remedy.Set:
		return r.Subjects[0]
	}
	return calls[r.Action]
}}

var calls = map[remedy.Action]string{
	remedy.Initialize:       "initialize_discopop_directory",
	remedy.Reset:            "initialize_discopop_directory with reset",
	remedy.SetBuild:         "set_compile_script",
	remedy.AddConfiguration: "create_execution_configuration",
	remedy.AddValidation:    "a validate_script_body",
	remedy.Status:           "get_project_status",
	remedy.Analyze:          "gather_data",
	remedy.Reanalyze:        "gather_data with force",
	remedy.AnalyzeTimed:     "gather_data with hotspot_config_names",
	remedy.AnalyzeMore:      "gather_data with extra_config_names for",
	remedy.Tune:             "run_auto_tuning",
	remedy.TuneAndApply:     "run_auto_tuning with a realistic configuration and apply=true",
	remedy.Rollback:         "manage_patches with action clear",
	remedy.ListPatches:      "get_parallelization_patches",
	remedy.ListRuns:         "get_execution_results",
	remedy.ListEffects:      "get_side_effects",
	remedy.ListCompilers:    "list_compilers",
	remedy.Check:            "check_parallelization",
	remedy.Explain:          "explain_parallelization",
}

var say = remedy.Say

// The next steps that several tools share.
var (
	noSuggestions = say("No loop can run in parallel as it stands: ", remedy.Explain.Name(), " says why, and which edit would free a loop.")
	upgradeNext   = say("Upgrade lathe: a newer one has worked on this project.")
	gatherAgain   = say(remedy.Analyze, " again.")
	tuneNext      = say(remedy.TuneAndApply, ", and let it choose.")
	nothingFaster = say("No suggestion made the program faster. Tune on a larger input, or ask ", remedy.Explain.Name(), " what blocks the hot loops.")
)
