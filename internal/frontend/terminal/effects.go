package terminal

import (
	"slices"
	"strings"

	"lathe/internal/frontend/answer"
)

// Effects writes what a function writes and reads, each with the lines that do it.
func (v *View) Effects(result *answer.Effects) {
	if len(result.Candidates) > 0 {
		var rows [][]styled
		for _, f := range result.Candidates {
			rows = append(rows, []styled{{bold, v.locate(place{f.File, f.First})}, {plain, f.Name}})
		}
		v.printf("%s Choose one with --at FILE:LINE.\n", v.word(result.Message))
		v.table(rows)
		return
	}
	f, purity := result.Function, plain.of("not known to be pure")
	if result.Pure != nil {
		purity = map[bool]styled{true: green.of("pure"), false: yellow.of("not pure")}[*result.Pure]
	}
	v.printf("%s at %s: %s", styled{bold, f.Name}, v.locate(place{f.File, f.First}), purity)
	if result.Calls > 0 {
		v.printf(", in %s", Count(result.Calls, "call"))
	}
	v.printf("\n")
	v.effects("Writes", f, result.Writes)
	v.effects("Reads", f, result.Reads)
	v.effects("May read or write", f, result.Unknown)
	v.printf("\n")
	if len(result.Unprofiled) > 0 {
		v.printf("Calls that were not profiled: %s.\n", strings.Join(result.Unprofiled, ", "))
	}
	for _, note := range result.Notes {
		v.printf("%s\n", note)
	}
	v.close(result.Remarks)
}

func (v *View) effects(title string, f answer.Function, effects []answer.Effect) {
	var rows [][]styled
	for _, e := range effects {
		name, kind := e.Name, string(e.Kind)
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
