package asm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/buildlog"
)

const (
	vectorizerPass = "loop-vectorize"
	rustRemarks    = "-Cremark=" + vectorizerPass
	maxRemarks     = 30

	// gcc follows gccRefusal with one reason. clang gives its reasons first, and then clangRefusal.
	gccRefusal   = "couldn't vectorize loop"
	clangRefusal = "loop not vectorized"
)

// remark is something that an optimizer said.
type remark struct {
	place
	text string
}

var (
	printedRemark = regexp.MustCompile(`^(?:note: )?(\S.*?):(\d+)(?::\d+)?(?:: (?:remark|optimized|missed|info)| ` + vectorizerPass + ` \(\w+\)): +(.*?)(?: \[-Rpass.*\])?$`)
	// olderRustRemark is the form of the rustc in some distributions.
	olderRustRemark = regexp.MustCompile(`^note: optimization \w+ for ` + vectorizerPass + ` at (.*?:\d+:\d+): `)
	// aboutLoops leaves out the rest of gcc's flood.
	aboutLoops = regexp.MustCompile(`^(?:C500[12]: )?(?:loop (?:not )?vectorized|vectorized loop|interleaved loop|loop versioned for vectorization|the cost-model indicates that vectorization)`)
)

func clangRemarks(prefix string) []string {
	return []string{prefix + "-Rpass=" + vectorizerPass, prefix + "-Rpass-missed=" + vectorizerPass, prefix + "-Rpass-analysis=" + vectorizerPass}
}

func readRemark(text string, own func(file string) string) (remark, bool) {
	m := printedRemark.FindStringSubmatch(olderRustRemark.ReplaceAllString(text, "$1: remark: "))
	if m == nil {
		return remark{}, false
	}
	number, _ := strconv.Atoi(m[2])
	return remark{place{own(m[1]), number}, m[3]}, true
}

// loopRemarks keeps each verdict on a loop once, those on the compiled file first.
func loopRemarks(all []remark) []remark {
	var kept []remark
	explained := map[place]bool{}
	for i, r := range all {
		if r.text == gccRefusal {
			if r.text = clangRefusal; i+1 < len(all) && all[i+1].text != gccRefusal && !aboutLoops.MatchString(all[i+1].text) {
				r.text += ": " + strings.TrimPrefix(all[i+1].text, "not vectorized: ")
			}
		}
		if aboutLoops.MatchString(r.text) {
			kept = append(kept, r)
			explained[r.place] = explained[r.place] || strings.HasPrefix(r.text, clangRefusal+":")
		}
	}
	kept = slices.DeleteFunc(kept, func(r remark) bool { return r.text == clangRefusal && explained[r.place] })
	slices.SortFunc(kept, func(a, b remark) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text))
	})
	return slices.Compact(kept)
}

func describeRemarks(remarks []remark, name string) (lines []string) {
	if len(remarks) == 0 {
		return []string{"  The vectorizer reported on no loop. It runs from -O2 or /O2 on (gcc: fully at -O3), on loops that earlier passes left."}
	}
	for _, r := range remarks[:min(len(remarks), maxRemarks)] {
		where := "(no line)"
		if r.number > 0 {
			where = fmt.Sprintf("%s:%d", cmp.Or(r.file, name), r.number)
		}
		lines = append(lines, "  "+where+": "+buildlog.Clip(r.text, maxLineLength/2))
	}
	if omitted := len(remarks) - maxRemarks; omitted > 0 {
		lines = append(lines, fmt.Sprintf("  (and %d more: narrow them with function)", omitted))
	}
	return lines
}
