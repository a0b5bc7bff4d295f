package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

// Dependencies writes the region, and a table for each direction.
func (v *View) Dependencies(result *answer.Dependencies) {
	v.printf("%s\n", styled{bold, v.name(result.File)})
	v.excerpt(result.File, result.First, result.Last, nil)
	spell := func(at answer.Place) string {
		if at.File == "" {
			return strconv.Itoa(at.Line)
		}
		return v.locate(place(at))
	}
	titles := map[answer.Direction]string{answer.Within: "Within these lines", answer.Incoming: "From other lines", answer.Outgoing: "To other lines"}
	for _, direction := range []answer.Direction{answer.Within, answer.Incoming, answer.Outgoing} {
		var rows [][]styled
		for _, d := range result.Dependencies[direction] {
			name, carried, outside := d.Name, "", styled{}
			if d.Member != "" {
				name += "." + d.Member
			}
			if len(d.Aliases) > 0 {
				name += " (" + strings.Join(d.Aliases, ", ") + ")"
			}
			if len(d.CarriedBy) > 0 {
				var loops []string
				for _, loop := range d.CarriedBy {
					loops = append(loops, spell(loop))
				}
				carried = "across iterations of " + strings.Join(loops, ", ")
			}
			if d.UnknownCall != "" {
				carried = "if " + d.UnknownCall + " writes it, which lathe cannot see"
			}
			if end, leaves := map[answer.Direction]answer.Place{answer.Incoming: d.Source, answer.Outgoing: d.Sink}[direction]; leaves {
				outside = v.quote(place(end).in(result.File))
			}
			rows = append(rows, []styled{
				{cyan, d.Type}, {bold, name}, plain.of("%s → %s", spell(d.Source), spell(d.Sink)), {yellow, carried}, {faint, d.Origin}, outside,
			})
		}
		if len(rows) > 0 {
			v.printf("\n%s\n", styled{bold, titles[direction]})
			v.table(rows)
		}
	}
	v.calleeDependencies(result)
	v.close(result.Remarks)
}

// calleeDependencies adds what blocks a loop of the region from outside its lines, which the tables do not reach.
func (v *View) calleeDependencies(result *answer.Dependencies) {
	if v.analysis == nil {
		return
	}
	for _, loop := range v.analysis.Loops {
		if v.project.Path(loop.File) != result.File || loop.Line < result.First || loop.EndLine > result.Last {
			continue
		}
		outside := func(at verdict.Place) bool {
			return at.File != loop.File || at.Line < result.First || at.Line > result.Last
		}
		var names []string
		for _, reason := range loop.Reasons {
			if d := reason.Dependency; d != nil && outside(d.Source) && outside(d.Sink) {
				names = append(names, cmp.Or(d.Variable, "memory without a name"))
			}
		}
		if slices.Sort(names); len(names) > 0 {
			v.printf("\nThe loop at line %d also carries dependencies in what it calls, on %s: see `lathe explain %s`.\n",
				loop.Line, pipeline.Excerpt(slices.Compact(names)), proc.Quote(v.locate(place{loop.File, loop.Line})))
		}
	}
}
