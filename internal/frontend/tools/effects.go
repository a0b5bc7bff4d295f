package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"lathe/internal/engine/facts"
)

const (
	maxEffects     = 100
	maxSites       = 3
	maxListedNames = 20
	profileCaveat  = "Only the profiled inputs count: another input may take other paths, and have other effects."
)

type effectsArguments struct {
	Function string   `json:"function"`
	File     string   `json:"file_path"`
	Line     int      `json:"line"`
	Access   string   `json:"access"`
	Kinds    []string `json:"kinds"`
	Name     string   `json:"var_name"`
	Callees  bool     `json:"include_callees"`
}

func effectsTool() Tool {
	return define("get_side_effects",
		"List what a function and all its callees read and wrote outside the call, whether it did I/O, and whether it was pure. "+
			"An entry's name is spelled as at the access; outside_names are the function's own names for that data.",
		reads, []parameter{
			{name: "function", kind: text, required: true, about: "Its name: plain, qualified, with parameters, or mangled."},
			{name: "file_path", kind: text, about: "Picks the definition in this source."},
			{name: "line", kind: integer, about: "Picks the definition around this line."},
			{name: "access", kind: text, choices: []string{"read", "write"}, about: "Only reads, or only writes."},
			{name: "kinds", kind: list, about: "Any of global, parameter, other. Default: all."},
			{name: "var_name", kind: text, about: "Only this data, under any of its names, with up to 50 sites."},
			{name: "include_callees", kind: boolean, fallback: true, about: "false keeps only the function's own lines."},
		}, listEffects)
}

func listEffects(ctx context.Context, r request, args effectsArguments) (object, error) {
	if err := checkChoices("kinds", args.Kinds, string(facts.Global), string(facts.Parameter), string(facts.Other)); err != nil {
		return nil, err
	}
	a, found, fields, err := r.openFacts(ctx)
	if err == nil && args.File != "" {
		args.File, err = r.resolveFile(a, args.File)
	}
	if err != nil {
		return nil, err
	}
	candidates, err := args.findFunction(found.Functions)
	if err != nil {
		return nil, err
	}
	if len(candidates) > 1 {
		var listed []object
		for _, f := range first(candidates, maxListedNames) {
			listed = append(listed, r.describeFunction(f))
		}
		fields["status"], fields["num_candidates"], fields["candidates"] = "ambiguous", len(candidates), listed
		fields["message"] = fmt.Sprintf("%d functions are called %q.", len(candidates), args.Function)
		fields["next_step"] = "Ask again with file_path and line, or with the full name."
		return fields, nil
	}
	f := candidates[0]
	fields["function"], fields["performs_file_io"], fields["unmapped_records"] = r.describeFunction(f), f.IO != "", 0
	fields["num_unprofiled_calls"], fields["unprofiled_calls"] = len(f.Unprofiled), first(f.Unprofiled, maxListedNames)
	fields["pure_on_observed_inputs"] = nil
	if pure, known := f.Pure(); known {
		fields["pure_on_observed_inputs"] = pure
	}
	describeCoverage(fields, f)
	r.describeEffects(fields, f, args)
	return fields, nil
}

func (args effectsArguments) findFunction(all []facts.Function) ([]*facts.Function, error) {
	var named, chosen []*facts.Function
	for i := range all {
		if all[i].IsCalled(args.Function) {
			named = append(named, &all[i])
		}
	}
	if len(named) == 0 {
		return nil, noSuchFunction(args.Function, all)
	}
	var places []string
	for _, f := range named {
		places = append(places, fmt.Sprintf("%s:%d-%d", f.File, f.Line, f.EndLine))
		// A definition may begin a line or two above its name, with a template head or the result type.
		if (args.File == "" || f.File == args.File) && (args.Line == 0 || args.Line >= f.Line-2 && args.Line <= f.EndLine) {
			chosen = append(chosen, f)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%q is not defined there, but at %s", args.Function, excerpt(places))
	}
	for _, better := range []func(*facts.Function) bool{
		func(f *facts.Function) bool { return f.Line == args.Line },
		func(f *facts.Function) bool { return f.Line <= args.Line },
	} {
		if narrowed := slices.DeleteFunc(slices.Clone(chosen), func(f *facts.Function) bool { return !better(f) }); len(narrowed) > 0 {
			chosen = narrowed
		}
	}
	return chosen, nil
}

func noSuchFunction(name string, all []facts.Function) error {
	const suggested, comparedBytes = 5, 200
	var names []string
	distance := map[string]int{}
	for _, f := range all {
		if _, known := distance[f.Name]; !known {
			short := f.Name[strings.LastIndex(f.Name, ":")+1:]
			names, distance[f.Name] = append(names, f.Name), levenshtein.ComputeDistance(name[:min(len(name), comparedBytes)], short)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return distance[a] - distance[b] })
	return fmt.Errorf("the analysed program has no function %.200q (the compiler drops a static, inline or template function "+
		"that nothing calls); the nearest names are %s", name, strings.Join(first(names, suggested), ", "))
}

func (r request) describeFunction(f *facts.Function) object {
	fields := object{"name": f.Signatures[0], "file": r.project.Path(f.File), "start_line": f.Line, "end_line": f.EndLine}
	instances := len(slices.Compact(slices.Sorted(slices.Values(f.Signatures))))
	fields.setIf(instances > 1, "num_instances", instances)
	return fields
}

func describeCoverage(fields object, f *facts.Function) {
	notes := []string{profileCaveat}
	switch {
	case f.Unfollowed:
		fields["coverage"] = "partial"
		fields["next_step"] = "Some of its work ran on another thread or in a file without instrumentation: see gather_data's warning."
	case f.Calls == 0:
		fields["coverage"] = "not_executed"
		fields["next_step"] = "It did not run, so only the globals that its code names are listed. " +
			"Call gather_data with extra_config_names for an input that reaches it."
	default:
		fields["coverage"], fields["num_calls"] = "executed", f.Calls
	}
	if len(f.Opaque) > 0 {
		notes = append(notes, "These calls keep hidden state, or lathe cannot see into them: "+excerpt(f.Opaque)+".")
	}
	if f.IO != "" {
		notes = append(notes, "It does I/O, for example through "+f.IO+".")
	}
	fields["notes"] = notes
}

// keeps reports whether an effect passes the filters.
func (args effectsArguments) keeps(e *facts.Effect) bool {
	return (args.Access == "" || e.Access == facts.Unknown || string(e.Access) == args.Access) && passes(args.Kinds, string(e.Kind)) &&
		(args.Name == "" || e.IsNamed(strings.TrimPrefix(args.Name, "GEPRESULT_"))) && (args.Callees || len(e.Sites[0].Via) == 0)
}

func (r request) describeEffects(fields object, f *facts.Function, args effectsArguments) {
	byAccess := map[facts.Access]int{facts.Write: 0, facts.Read: 0, facts.Unknown: 0}
	byKind := map[facts.Kind]int{facts.Global: 0, facts.Parameter: 0, facts.Other: 0}
	entries := map[facts.Access][]object{facts.Write: {}, facts.Read: {}}
	var callees []string
	count := 0
	for i := range f.Effects {
		e := &f.Effects[i]
		if !args.keeps(e) {
			continue
		}
		byAccess[e.Access]++
		byKind[e.Kind]++
		if args.Callees {
			callees = append(callees, e.Callees...)
		}
		if count++; count <= maxEffects {
			entries[e.Access] = append(entries[e.Access], r.describeEffect(f, e, args))
		}
	}
	slices.Sort(callees)
	callees = slices.Compact(callees)
	fields["summary"] = object{
		"num_effects": count, "by_access": byAccess, "by_kind": byKind,
		"num_contributing_callees": len(callees), "contributing_callees": first(callees, maxListedNames),
	}
	fields["writes"], fields["reads"], fields["truncated"] = entries[facts.Write], entries[facts.Read], count > maxEffects
	fields.setIf(entries[facts.Unknown] != nil, "unknown_access", entries[facts.Unknown])
	if count > maxEffects && fields["next_step"] == nil {
		fields["next_step"] = fmt.Sprintf("%d are left out: filter by access, kinds or var_name.", count-maxEffects)
	}
}

func (r request) describeEffect(f *facts.Function, e *facts.Effect, args effectsArguments) object {
	sites, count, shown := e.Sites, e.NumSites, maxSites
	if !args.Callees {
		sites = slices.DeleteFunc(slices.Clone(sites), func(site facts.Site) bool { return len(site.Via) > 0 })
		count = len(sites)
	}
	if args.Name != "" {
		shown = facts.MaxSites
	}
	var listed []object
	for _, site := range first(sites, shown) {
		entry := object{"line": site.Line, "via": site.Via}
		entry.setIf(site.File != f.File, "file", r.project.Path(site.File))
		listed = append(listed, entry)
	}
	fields := object{"name": e.Name, "kind": e.Kind, "through_pointer": e.ThroughPointer, "source": "observed", "num_sites": count, "sites": listed}
	fields.setIf(e.Static, "source", "static")
	fields.setIf(len(e.MemberOf) > 0, "member_of", e.MemberOf)
	fields.setIf(len(e.OutsideNames()) > 0, "outside_names", e.OutsideNames())
	return fields
}
