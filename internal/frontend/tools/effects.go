package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/facts"
	"lathe/internal/frontend/answer"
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

func listEffects(ctx context.Context, r request, args effectsArguments) (*answer.Effects, error) {
	if err := checkChoices("kinds", args.Kinds, string(facts.Global), string(facts.Parameter), string(facts.Other)); err != nil {
		return nil, err
	}
	a, found, head, err := r.openFacts(ctx)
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
	result := &answer.Effects{Head: head}
	if len(candidates) > 1 {
		for _, f := range answer.First(candidates, maxListedNames) {
			result.Candidates = append(result.Candidates, r.describeFunction(f))
		}
		result.Status, result.NumCandidates = answer.Ambiguous, len(candidates)
		result.Message = say(fmt.Sprintf("%d functions are called %q.", len(candidates), args.Function))
		result.NextStep = say("Ask again with file_path and line, or with the full name.")
		return result, nil
	}
	f := candidates[0]
	result.Footprint = &answer.Footprint{
		Function: r.describeFunction(f), IO: f.IO != "", NumUnprofiled: len(f.Unprofiled), Unprofiled: answer.First(f.Unprofiled, maxListedNames),
	}
	if pure, known := f.Pure(); known {
		result.Pure = &pure
	}
	describeCoverage(result, f)
	r.describeEffects(result, f, args)
	return result, nil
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
		"that nothing calls); the nearest names are %s", name, strings.Join(answer.First(names, suggested), ", "))
}

func (r request) describeFunction(f *facts.Function) answer.Function {
	instances := slices.Compact(slices.Sorted(slices.Values(f.Signatures)))
	return answer.Function{Name: f.Signatures[0], File: r.project.Path(f.File), First: f.Line, Last: f.EndLine, Instances: answer.CountBeyond(instances, 1)}
}

func describeCoverage(result *answer.Effects, f *facts.Function) {
	notes := []string{profileCaveat}
	switch {
	case f.Unfollowed:
		result.Coverage = "partial"
		result.NextStep = say("Some of its work ran on another thread or in a file without instrumentation: see the warning of ", remedy.Analyze.Name(), ".")
	case f.HasGaps:
		result.Coverage, result.Calls = "partial", f.Calls
		result.NextStep = say("Only the calls that were seen are counted. ", remedy.Analyze, " without ", remedy.Argument("profile_seconds"), " to see them all.")
	case f.Calls == 0:
		result.Coverage = "not_executed"
		result.NextStep = say("It did not run, so only the globals that its code names are listed. ", remedy.AnalyzeMore, " an input that reaches it.")
	default:
		result.Coverage, result.Calls = "executed", f.Calls
	}
	if len(f.Opaque) > 0 {
		notes = append(notes, "These calls keep hidden state, or lathe cannot see into them: "+excerpt(f.Opaque)+".")
	}
	if f.IO != "" {
		notes = append(notes, "It does I/O, for example through "+f.IO+".")
	}
	result.Notes = notes
}

// keeps reports whether an effect passes the filters.
func (args effectsArguments) keeps(e *facts.Effect) bool {
	return (args.Access == "" || e.Access == facts.Unknown || string(e.Access) == args.Access) && passes(args.Kinds, string(e.Kind)) &&
		(args.Name == "" || e.IsNamed(strings.TrimPrefix(args.Name, "GEPRESULT_"))) && (args.Callees || len(e.Sites[0].Via) == 0)
}

func (r request) describeEffects(result *answer.Effects, f *facts.Function, args effectsArguments) {
	byAccess := map[facts.Access]int{facts.Write: 0, facts.Read: 0, facts.Unknown: 0}
	byKind := map[facts.Kind]int{facts.Global: 0, facts.Parameter: 0, facts.Other: 0}
	entries := map[facts.Access][]answer.Effect{facts.Write: {}, facts.Read: {}}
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
	result.Summary = answer.EffectSummary{Total: count, ByAccess: byAccess, ByKind: byKind, NumCallees: len(callees), Callees: answer.First(callees, maxListedNames)}
	result.Writes, result.Reads, result.Unknown = entries[facts.Write], entries[facts.Read], entries[facts.Unknown]
	if result.Truncated = count > maxEffects; result.Truncated && result.NextStep == nil {
		result.NextStep = say(count-maxEffects, " are left out: filter by ", remedy.Argument("access"), ", ", remedy.Argument("kinds"), " or ", remedy.Argument("var_name"), ".")
	}
}

func (r request) describeEffect(f *facts.Function, e *facts.Effect, args effectsArguments) answer.Effect {
	sites, count, shown := e.Sites, e.NumSites, maxSites
	if !args.Callees {
		sites = slices.DeleteFunc(slices.Clone(sites), func(site facts.Site) bool { return len(site.Via) > 0 })
		count = len(sites)
	}
	if args.Name != "" {
		shown = facts.MaxSites
	}
	effect := answer.Effect{
		Name: e.Name, Kind: e.Kind, MemberOf: e.MemberOf, OutsideNames: e.OutsideNames(), ThroughPointer: e.ThroughPointer, Source: "observed", NumSites: count,
	}
	if e.Static {
		effect.Source = "static"
	}
	for _, site := range answer.First(sites, shown) {
		effect.Sites = append(effect.Sites, answer.Site{File: r.ifOther(site.File, f.File), Line: site.Line, Via: site.Via})
	}
	return effect
}
