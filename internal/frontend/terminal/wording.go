package terminal

import (
	"cmp"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/base/remedy"
)

// Wording spells remedies for a person, as commands. flags maps the tools' arguments to the flags that stand for them.
func Wording(flags map[string]string) remedy.Wording {
	return remedy.Wording{Verb: "run", Name: func(r remedy.Remedy) string {
		switch r.Action {
		case remedy.Apply:
			return "`lathe apply " + strings.Join(r.Subjects, " ") + "`"
		case remedy.Rollback:
			if len(r.Subjects) > 0 {
				return "`lathe rollback " + proc.Quote(r.Subjects[0]) + "`"
			}
		case remedy.Allow:
			return "`lathe analyze --allow " + r.Subjects[0] + "`"
		case remedy.Rewrite:
			return "`lathe analyze --rewrite " + proc.Quote(r.Subjects[0]) + "`"
		case remedy.Set:
			return cmp.Or(flags[r.Subjects[0]], r.Subjects[0])
		}
		return commands[r.Action]
	}}
}

var commands = map[remedy.Action]string{
	remedy.Initialize:       "`lathe analyze FILE|DIR`",
	remedy.Reset:            "`lathe call initialize_discopop_directory '{\"reset\": true}'`",
	remedy.SetBuild:         "`lathe analyze FILE|DIR`",
	remedy.AddConfiguration: "`lathe analyze FILE|DIR`",
	remedy.AddValidation:    "a `validate.sh`",
	remedy.Status:           "`lathe call get_project_status`",
	remedy.Analyze:          "`lathe analyze`",
	remedy.Reanalyze:        "`lathe analyze`",
	remedy.AnalyzeTimed:     "`lathe analyze --time`",
	remedy.AnalyzeMore:      "`lathe analyze` on",
	remedy.Tune:             "`lathe tune`",
	remedy.TuneAndApply:     "`lathe tune --apply`",
	remedy.Rollback:         "`lathe rollback`",
	remedy.ListPatches:      "`lathe patches`",
	remedy.ListRuns:         "`lathe call get_execution_results`",
	remedy.ListEffects:      "`lathe effects`",
	remedy.ListCompilers:    "`lathe call list_compilers`",
	remedy.Check:            "`lathe check`",
	remedy.Explain:          "`lathe explain`",
}

func (p *Printer) word(text remedy.Text) string {
	return text.In(Wording(p.Flags))
}
