package terminal

import (
	"regexp"
	"strings"
	"sync"
)

// phrases turns the tools' advice to an agent into commands. A longer phrase stands before its beginning.
var phrases = [][2]string{
	{`^(?:run_auto_tuning|gather_data|get_\w+|explain_parallelization|manage_patches): `, ""},
	{`manage_patches with action clear first, and with action load afterwards`, "`lathe rollback` first"},
	{`manage_patches with action clear`, "`lathe rollback`"},
	{`manage_patches with action apply and suggestion_ids \[[\d", ]*\]`, "`lathe apply IDS`"},
	{`run_auto_tuning with a realistic configuration and apply=true`, "`lathe tune --apply`"},
	{`gather_data with hotspot_config_names`, "`lathe analyze --time`"},
	{`gather_data with extra_config_names for`, "`lathe analyze` on"},
	{`gather_data(?: with force)?`, "`lathe analyze`"},
	{`initialize_discopop_directory with reset`, "`lathe call initialize_discopop_directory '{\"reset\": true}'`"},
	{`initialize_discopop_directory first|set_compile_script|create_execution_configuration`, "`lathe analyze FILE|DIR`"},
	{`file_path is absolute, or`, "a path is absolute, or"},
	{`give the configuration a validate_script_body`, "give the configuration a `validate.sh`"},
	{`raise limit`, "raise --limit"},
	{`get_parallelization_patches`, "`lathe patches`"},
	{`explain_parallelization`, "`lathe explain`"},
	{`get_side_effects`, "`lathe effects`"},
	{`get_hotspots`, "`lathe hotspots`"},
	{`run_auto_tuning`, "`lathe tune`"},
	{`initialize_discopop_directory|list_compilers|get_project_status|get_execution_results`, "`lathe call NAME`"},
}

// advice matches, in turn, a named argument, a user's text in quotes, a phrase with its verb, and any other word.
var advice = sync.OnceValue(func() *regexp.Regexp {
	var groups []string
	for _, phrase := range phrases {
		groups = append(groups, "("+phrase[0]+")")
	}
	return regexp.MustCompile(`argument "(\w+)"|"[^"]*"|` + "`[^`]*`" + `|\b([Cc]all )?(?:` + strings.Join(groups, "|") + `)|[\w./-]*\w`)
})

// reword says a tool's message with the command line's names.
func (p *Printer) reword(text string) string {
	return advice().ReplaceAllStringFunc(text, func(found string) string {
		groups := advice().FindStringSubmatch(found)
		if flag, known := p.Flags[groups[1]]; known {
			return flag
		}
		for i, phrase := range phrases {
			if said := groups[3+i]; said != "" {
				ids := strings.FieldsFunc(said, func(r rune) bool { return r < '0' || r > '9' })
				verb := map[string]string{"call ": "run ", "Call ": "Run "}[groups[2]]
				return verb + strings.NewReplacer("NAME", said, "IDS", strings.Join(ids, " ")).Replace(phrase[1])
			}
		}
		// An argument such as "limit" is also an ordinary word.
		if flag, known := p.Flags[found]; known && strings.Contains(found, "_") {
			return flag
		}
		return found
	})
}
