package tools

import (
	"cmp"
	"context"
	"slices"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/facts"
	"lathe/internal/frontend/answer"
)

const maxDependencies = 200

var directions = []answer.Direction{answer.Incoming, answer.Outgoing, answer.Within}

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

func listDependencies(ctx context.Context, r request, args dependenciesArguments) (*answer.Dependencies, error) {
	if err := cmp.Or(checkLines(args.Start, args.End), checkChoices("dep_types", args.Types, "RAW", "WAR", "WAW"),
		checkChoices("directions", args.Directions, string(answer.Incoming), string(answer.Outgoing), string(answer.Within))); err != nil {
		return nil, err
	}
	a, found, head, err := r.openFacts(ctx)
	if err != nil {
		return nil, err
	}
	if args.File, err = r.resolveFile(a, args.File); err != nil {
		return nil, err
	}
	matches := args.selectFrom(found.Dependencies)
	result := &answer.Dependencies{
		Head: head, Lines: answer.Lines{File: r.project.Path(args.File), First: args.Start, Last: args.End},
		Dependencies: map[answer.Direction][]answer.Dependency{}, IncomingExcluded: args.Name != "" && passes(args.Directions, string(answer.Incoming)),
	}
	counts := map[answer.Direction]int{}
	for _, direction := range directions {
		entries := []answer.Dependency{}
		for _, d := range answer.First(matches[direction], max(maxDependencies-result.Total, 0)) {
			entries = append(entries, r.describeDependency(d, args.File))
		}
		result.Dependencies[direction], counts[direction] = entries, len(matches[direction])
		result.Total += counts[direction]
	}
	switch {
	case result.Total > maxDependencies:
		result.Truncated, result.ByDirection = true, counts
		result.NextStep = say(result.Total-maxDependencies, " are left out: ask for fewer lines, or filter by ",
			remedy.Argument("dep_types"), ", ", remedy.Argument("directions"), " or ", remedy.Argument("var_name"), ".")
	case result.Total == 0:
		result.NextStep = say("Nothing matches. Loosen the filters, or check that the profiled input runs these lines. "+
			"What a callee accesses is listed at the callee's own lines, and by ", remedy.ListEffects.Name(), ".")
	}
	return result, nil
}

// selectFrom returns the matching dependencies by direction, with the queried file's lines first.
func (args dependenciesArguments) selectFrom(all []facts.Dependency) map[answer.Direction][]*facts.Dependency {
	inside := func(at facts.Place) bool { return at.Line >= args.Start && at.Line <= args.End && at.File == args.File }
	matches := map[answer.Direction][]*facts.Dependency{}
	for i := range all {
		d := &all[i]
		source, sink := inside(d.Source), inside(d.Sink)
		direction := answer.Within
		switch {
		case !source && !sink:
			continue
		case !source:
			direction = answer.Incoming
		case !sink:
			direction = answer.Outgoing
		}
		if passes(args.Types, d.Type) && passes(args.Directions, string(direction)) && (args.Name == "" || source && d.IsNamed(args.Name)) {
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

func (r request) describeDependency(d *facts.Dependency, file string) answer.Dependency {
	end := func(at facts.Place) answer.Place {
		if at.File == file {
			return answer.Place{Line: at.Line}
		}
		return r.describePlace(at)
	}
	described := answer.Dependency{
		Type: d.Type, Name: d.Head(), Aliases: d.Aliases, Source: end(d.Source), Sink: end(d.Sink),
		UnknownCall: d.UnknownCall, AlsoWithin: len(d.Carriers) > 0 && d.Uncarried,
	}
	if d.Member != d.Head() {
		described.Member = d.Member
	}
	if !d.Observed {
		described.Origin = "static"
	}
	for _, loop := range d.Carriers {
		described.CarriedBy = append(described.CarriedBy, end(loop))
	}
	return described
}
