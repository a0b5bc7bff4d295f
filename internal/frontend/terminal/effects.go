package terminal

import (
	"slices"
	"strings"
)

// Effects is the answer of get_side_effects.
type Effects struct {
	remarks
	Message       string
	Candidates    []function
	Function      function
	Calls         int   `json:"num_calls"`
	Pure          *bool `json:"pure_on_observed_inputs"`
	Writes, Reads []effect
	Unknown       []effect `json:"unknown_access"`
	Unprofiled    []string `json:"unprofiled_calls"`
	Notes         []string
}

type function struct {
	Name, File string
	Line       int `json:"start_line"`
}

type effect struct {
	Name, Kind, Source string
	MemberOf           []string `json:"member_of"`
	OutsideNames       []string `json:"outside_names"`
	NumSites           int      `json:"num_sites"`
	Sites              []struct {
		File string
		Line int
		Via  []string
	}
}

// Effects writes what a function writes and reads, each with the lines that do it.
func (v *View) Effects(answer Effects) {
	if len(answer.Candidates) > 0 {
		var rows [][]styled
		for _, f := range answer.Candidates {
			rows = append(rows, []styled{{bold, v.locate(place{f.File, f.Line})}, {plain, f.Name}})
		}
		v.printf("%s Choose one with --at FILE:LINE.\n", answer.Message)
		v.table(rows)
		return
	}
	f, purity := answer.Function, plain.of("not known to be pure")
	if answer.Pure != nil {
		purity = map[bool]styled{true: green.of("pure"), false: yellow.of("not pure")}[*answer.Pure]
	}
	v.printf("%s at %s: %s", styled{bold, f.Name}, v.locate(place{f.File, f.Line}), purity)
	if answer.Calls > 0 {
		v.printf(", in %s", Count(answer.Calls, "call"))
	}
	v.printf("\n")
	v.effects("Writes", f, answer.Writes)
	v.effects("Reads", f, answer.Reads)
	v.effects("May read or write", f, answer.Unknown)
	v.printf("\n")
	if len(answer.Unprofiled) > 0 {
		v.printf("Calls that were not profiled: %s.\n", strings.Join(answer.Unprofiled, ", "))
	}
	for _, note := range answer.Notes {
		v.printf("%s\n", note)
	}
	v.close(answer.remarks)
}

func (v *View) effects(title string, f function, effects []effect) {
	var rows [][]styled
	for _, e := range effects {
		name, kind := e.Name, e.Kind
		if others := slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.MemberOf, e.OutsideNames)))); len(others) > 0 {
			name += " (" + strings.Join(others, ", ") + ")"
		}
		if e.Source == "static" {
			kind += ", by the code"
		}
		for _, site := range e.Sites {
			at := place{site.File, site.Line}.in(f.File)
			where := v.locate(at)
			if len(site.Via) > 0 {
				callee, _, _ := strings.Cut(site.Via[len(site.Via)-1], "(")
				where += " in " + callee
			}
			rows = append(rows, []styled{{bold, name}, {cyan, kind}, {plain, where}, v.quote(at)})
			name, kind = "", ""
		}
		if more := e.NumSites - len(e.Sites); more > 0 {
			rows = append(rows, []styled{{}, {}, faint.of("and %d more", more)})
		}
	}
	if len(rows) > 0 {
		v.printf("\n%s\n", styled{bold, title})
		v.table(rows)
	}
}
