package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lathe/internal/engine/facts"
)

const maxDependencies = 200

var directions = []string{"incoming", "outgoing", "intra_region"}

type dependenciesArguments struct {
	File       string   `json:"file_path"`
	Start      int      `json:"start_line"`
	End        int      `json:"end_line"`
	Types      []string `json:"dep_types"`
	Directions []string `json:"directions"`
	Name       string   `json:"var_name"`
}

func dependenciesTool() Tool {
	return define("get_data_dependencies",
		"List the data dependencies into, out of and within some lines, through any alias, each with the loops that carry it. "+
			"source is the earlier access and sink the later; a bare number is a line of the same file. "+
			"may_be_written_by names a call at source whose writes the run cannot show.",
		reads, []parameter{
			{name: "file_path", kind: text, required: true, about: "A source, absolute or relative to the project."},
			{name: "start_line", kind: integer, required: true, about: "The first line, in the source as analysed."},
			{name: "end_line", kind: integer, required: true, about: "The last line."},
			{name: "dep_types", kind: list, about: "Any of RAW, WAR, WAW. Default: all."},
			{name: "directions", kind: list, about: "Any of incoming, outgoing, intra_region. Default: all."},
			{name: "var_name", kind: text, about: "Only this variable or member, under any of its names. Leaves out incoming."},
		}, listDependencies)
}

func listDependencies(ctx context.Context, r request, args dependenciesArguments) (object, error) {
	if err := cmp.Or(checkLines(args.Start, args.End), checkChoices("dep_types", args.Types, "RAW", "WAR", "WAW"),
		checkChoices("directions", args.Directions, directions...)); err != nil {
		return nil, err
	}
	a, found, fields, err := r.openFacts(ctx)
	if err != nil {
		return nil, err
	}
	if args.File, err = r.resolveFile(a, args.File); err != nil {
		return nil, err
	}
	matches := args.selectFrom(found.Dependencies)
	buckets, counts, total := object{}, object{}, 0
	for _, direction := range directions {
		entries := []object{}
		for _, d := range first(matches[direction], max(maxDependencies-total, 0)) {
			entries = append(entries, r.describeDependency(d, args.File))
		}
		buckets[direction], counts[direction], total = entries, len(matches[direction]), total+len(matches[direction])
	}
	fields["file_path"], fields["start_line"], fields["end_line"] = r.project.Path(args.File), args.Start, args.End
	fields["num_dependencies"], fields["dependencies"] = total, buckets
	fields.setIf(args.Name != "" && passes(args.Directions, "incoming"), "incoming_excluded_due_to_var_name_filter", true)
	switch {
	case total > maxDependencies:
		fields["truncated"], fields["num_dependencies_by_direction"] = true, counts
		fields["next_step"] = fmt.Sprintf("%d are left out: ask for fewer lines, or filter by dep_types, directions or var_name.", total-maxDependencies)
	case total == 0:
		fields["next_step"] = "Nothing matches. Loosen the filters, or check that the profiled input runs these lines. " +
			"What a callee accesses is listed at the callee's own lines, and by get_side_effects."
	}
	return fields, nil
}

// selectFrom returns the matching dependencies by direction, with the queried file's lines first.
func (args dependenciesArguments) selectFrom(all []facts.Dependency) map[string][]*facts.Dependency {
	inside := func(at facts.Place) bool { return at.Line >= args.Start && at.Line <= args.End && at.File == args.File }
	matches := map[string][]*facts.Dependency{}
	for i := range all {
		d := &all[i]
		source, sink := inside(d.Source), inside(d.Sink)
		direction := "intra_region"
		switch {
		case !source && !sink:
			continue
		case !source:
			direction = "incoming"
		case !sink:
			direction = "outgoing"
		}
		if passes(args.Types, d.Type) && passes(args.Directions, direction) && (args.Name == "" || source && d.IsNamed(args.Name)) {
			matches[direction] = append(matches[direction], d)
		}
	}
	order := func(a, b facts.Place) int {
		if a.File == args.File {
			a.File = ""
		}
		if b.File == args.File {
			b.File = ""
		}
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
	}
	for _, list := range matches {
		slices.SortStableFunc(list, func(a, b *facts.Dependency) int { return cmp.Or(order(a.Sink, b.Sink), order(a.Source, b.Source)) })
	}
	return matches
}

func (r request) describeDependency(d *facts.Dependency, file string) object {
	end := func(at facts.Place) any {
		if at.File == file {
			return at.Line
		}
		return r.describePlace(at)
	}
	fields := object{"dep_type": d.Type, "var_name": d.Head(), "source": end(d.Source), "sink": end(d.Sink)}
	fields.setIf(d.Member != "" && d.Member != d.Head(), "member", d.Member)
	fields.setIf(len(d.Aliases) > 0, "aliases", d.Aliases)
	fields.setIf(!d.Observed, "origin", "static")
	fields.setIf(d.UnknownCall != "", "may_be_written_by", d.UnknownCall)
	var carriers []any
	for _, loop := range d.Carriers {
		carriers = append(carriers, end(loop))
	}
	fields.setIf(carriers != nil, "carried_by", carriers)
	fields.setIf(carriers != nil && d.Uncarried, "also_within_iteration", true)
	return fields
}
