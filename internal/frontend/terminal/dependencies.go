package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// Dependencies is the answer of get_data_dependencies.
type Dependencies struct {
	remarks
	File         string `json:"file_path"`
	First        int    `json:"start_line"`
	Last         int    `json:"end_line"`
	Dependencies map[string][]struct {
		Type           string `json:"dep_type"`
		Name           string `json:"var_name"`
		Member, Origin string
		Aliases        []string
		Unknown        string `json:"may_be_written_by"`
		Source, Sink   place
		CarriedBy      []place `json:"carried_by"`
	}
}

// Dependencies writes the region, and a table for each direction.
func (v *View) Dependencies(answer Dependencies) {
	v.printf("%s\n", styled{bold, v.name(answer.File)})
	v.excerpt(answer.File, answer.First, answer.Last, nil)
	spell := func(at place) string {
		if at.File == "" {
			return strconv.Itoa(at.Line)
		}
		return v.locate(at)
	}
	for _, direction := range [][2]string{{"intra_region", "Within these lines"}, {"incoming", "From other lines"}, {"outgoing", "To other lines"}} {
		var rows [][]styled
		for _, d := range answer.Dependencies[direction[0]] {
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
			if d.Unknown != "" {
				carried = "if " + d.Unknown + " writes it, which lathe cannot see"
			}
			if end, leaves := map[string]place{"incoming": d.Source, "outgoing": d.Sink}[direction[0]]; leaves {
				outside = v.quote(end.in(answer.File))
			}
			rows = append(rows, []styled{
				{cyan, d.Type}, {bold, name}, plain.of("%s → %s", spell(d.Source), spell(d.Sink)), {yellow, carried}, {faint, d.Origin}, outside,
			})
		}
		if len(rows) > 0 {
			v.printf("\n%s\n", styled{bold, direction[1]})
			v.table(rows)
		}
	}
	v.calleeDependencies(answer)
	v.close(answer.remarks)
}

// calleeDependencies adds what blocks a loop of the region from outside its lines, which the tables do not reach.
func (v *View) calleeDependencies(answer Dependencies) {
	if v.analysis == nil {
		return
	}
	for _, loop := range v.analysis.Loops {
		if v.project.Path(loop.File) != answer.File || loop.Line < answer.First || loop.EndLine > answer.Last {
			continue
		}
		outside := func(at verdict.Place) bool {
			return at.File != loop.File || at.Line < answer.First || at.Line > answer.Last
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
