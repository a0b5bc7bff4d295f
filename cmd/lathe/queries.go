package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/frontend/terminal"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// region returns the arguments that name the span's lines, or all of its file.
func (s *span) region(c caller) object {
	return object{"file_path": c.file(s.file), "start_line": max(s.first, 1), "end_line": cmp.Or(s.last, s.first, math.MaxInt32)}
}

func explainCommand() *cobra.Command {
	var at span
	q := newQuestion(&cobra.Command{
		Use:     "explain FILE[:LINE[-LAST]]",
		Short:   "Say whether the loops at some lines can run in parallel, and if not, why",
		Example: "  lathe explain solver.c:42\n  lathe explain src/mesh.cpp:100-180 --json",
		Args:    at.asArgument,
	})
	return q.aboutProject(&at.file, func(c caller, p *project.Project, _ []string) error {
		return show(q, c, p, "explain_parallelization", at.region(c), (*terminal.View).Explain)
	})
}

func depsCommand() *cobra.Command {
	var at span
	q := newQuestion(&cobra.Command{
		Use:     "deps FILE[:LINE[-LAST]]",
		Short:   "List the data dependencies of some lines, or of the loop that starts on one",
		Example: "  lathe deps solver.c:42\n  lathe deps solver.c:40-55 --type RAW --var residual",
		Args:    at.asArgument,
	})
	q.choice("type", "dep_types", "only these", true, "RAW", "WAR", "WAW")
	q.choice("direction", "directions", "only these", true, "incoming", "outgoing", "intra_region")
	q.text("var", "var_name", "only this variable or member, under any of its names")
	return q.aboutProject(&at.file, func(c caller, p *project.Project, _ []string) error {
		if at.last == 0 {
			at.last = loopEnd(c, p, at)
		}
		return show(q, c, p, "get_data_dependencies", at.region(c), (*terminal.View).Dependencies)
	})
}

// loopEnd returns the last line of the loop that starts at a position, or 0.
func loopEnd(c caller, p *project.Project, at span) (last int) {
	a, err := pipeline.Load(p)
	if err != nil {
		return 0 // The tool will say so.
	}
	file, _ := a.ResolveFile(p, c.dir, c.file(at.file))
	for _, loop := range a.Loops {
		if loop.File == file && loop.Line == at.first {
			last = max(last, loop.EndLine)
		}
	}
	return last
}

func effectsCommand() *cobra.Command {
	var at span
	q := newQuestion(&cobra.Command{
		Use:               "effects FUNCTION",
		Short:             "List what a function and its callees read and write",
		Example:           "  lathe effects update_cell\n  lathe effects Grid::step --access write --at grid.cpp:80",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one function's name, in quotes if it has spaces, not %d arguments", len(args))
			}
			return nil
		},
	})
	q.Flags().Var(&at, "at", "the definition that is meant, if several have the name")
	q.choice("access", "access", "only one of", false, "read", "write")
	q.choice("kind", "kinds", "only these", true, "global", "parameter", "other")
	q.text("var", "var_name", "only this data, with more of its lines")
	q.toggle("callees", "include_callees", true, "with =false, only the function's own lines")
	return q.aboutProject(&at.file, func(c caller, p *project.Project, args []string) error {
		arguments := object{"function": args[0], "file_path": c.file(at.file)}
		if at.first > 0 {
			arguments["line"] = at.first
		}
		return show(q, c, p, "get_side_effects", arguments, (*terminal.View).Effects)
	})
}

func hotspotsCommand() *cobra.Command {
	var file string
	q := newQuestion(&cobra.Command{
		Use:     "hotspots",
		Short:   "Rank loops and functions by their share of the run",
		Example: "  lathe hotspots\n  lathe hotspots --type loop --file solver.c --limit 5",
		Args:    cobra.NoArgs,
	})
	q.choice("type", "region_type", "only one of", false, "loop", "function")
	q.choice("hotness", "hotness", "these classes in place of YES and MAYBE", true, "YES", "MAYBE", "NO")
	q.Flags().StringVar(&file, "file", "", "only this source")
	q.number("limit", "limit", "the most to show (default 20)", 1)
	return q.aboutProject(&file, func(c caller, p *project.Project, _ []string) error {
		return show(q, c, p, "get_hotspots", object{"file_path": c.file(file)}, (*terminal.View).Hotspots)
	})
}

// splitIDs takes ids as separate arguments, or as lists with commas.
func splitIDs(args []string) []string {
	return strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return r == ',' || r == ' ' })
}

// checkIDs refuses an unknown id, which the tool would take for a filter that nothing passes.
func checkIDs(p *project.Project, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	a, err := pipeline.Load(p)
	for i := 0; err == nil && i < len(ids); i++ {
		_, err = a.Lookup(ids[i])
	}
	return err
}

func patchesCommand() *cobra.Command {
	var file string
	var summary bool
	q := newQuestion(&cobra.Command{
		Use:               "patches [ID...]",
		Short:             "Show the suggested OpenMP patches",
		Example:           "  lathe patches --summary\n  lathe patches 3 7",
		ValidArgsFunction: cobra.NoFileCompletions,
	})
	q.Flags().BoolVar(&summary, "summary", false, "a line for each, in place of its diff")
	q.Flags().StringVar(&file, "file", "", "only this source")
	q.number("limit", "limit", "the most to show, of which the hottest are kept (default 50)", 1)
	return q.aboutProject(&file, func(c caller, p *project.Project, args []string) error {
		ids := splitIDs(args)
		if err := checkIDs(p, ids); err != nil {
			return err
		}
		arguments := object{"file_path": c.file(file), "pattern_ids": ids}
		if summary {
			arguments["detail"] = "summary"
		}
		return show(q, c, p, "get_parallelization_patches", arguments, (*terminal.View).Patches)
	})
}
