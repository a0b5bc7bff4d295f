package asm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/base/buildlog"
)

const (
	compilerLabel = "Compiler: "

	// A page, with all that goes around it, stays under the output limits of the MCP clients.
	maxPageLines, maxPageBytes = 500, 20 << 10
	maxLineLength              = 500
	maxFunctions               = 30
	maxNameShown               = 160
)

// view is the part of a compilation that a call asked for.
type view struct {
	compilation
	// everything has all functions, and blocks only those that were asked for.
	everything []function
	blocks     []block
	cycles     []string
}

func newView(c compilation, wanted string) view {
	v := view{compilation: c, blocks: splitBlocks(c.lines)}
	v.everything, v.remarks = functionsOf(v.blocks), loopRemarks(c.remarks)
	names := map[string]bool{}
	if wanted != "" {
		names = matching(v.everything, wanted)
	} else if c.wholeCrate {
		for _, f := range v.everything {
			if f.own {
				names[f.name] = true
			}
		}
		if len(names) == 0 {
			v.notes = append(v.notes, "No code comes from this file, so this is the whole crate's. "+whyMissing(rust))
		}
	}
	if wanted == "" && len(names) == 0 {
		return v
	}
	v.blocks = narrow(v.blocks, names)
	covered := map[place]bool{}
	for _, b := range v.blocks {
		for _, l := range b.lines {
			covered[l.place] = true
		}
	}
	v.remarks = slices.DeleteFunc(v.remarks, func(r remark) bool { return !covered[r.place] })
	return v
}

// text returns the listing. With source, each run of instructions follows the line that it comes from.
func (v view) text(source []string) (lines []string) {
	function, shown := "", 0
	for _, b := range v.blocks {
		if b.function != function && b.function != "" {
			function, shown = b.function, 0
		}
		for _, l := range b.lines {
			if l.file == "" && l.number != shown && l.number > 0 && l.number <= len(source) {
				shown = l.number
				lines = append(lines, fmt.Sprintf("; %d: %s", shown, strings.TrimSpace(source[shown-1])))
			}
			lines = append(lines, l.text)
		}
	}
	return lines
}

// render returns the answer for one view, or for the difference between two.
func render(views []view, src source, r Request) (string, error) {
	first, last := views[0], views[len(views)-1]
	head := []string{compilerLabel + first.compiler}
	if len(views) > 1 {
		head = append(head, "Compared with: "+last.compiler)
	}
	for _, note := range slices.Concat(first.notes, last.notes, first.diagnostics, last.diagnostics) {
		if !slices.Contains(head, note) {
			head = append(head, note)
		}
	}
	if r.Function != "" && len(first.blocks)+len(last.blocks) == 0 {
		head = append(head, fmt.Sprintf("There is no function %.200q. %s", r.Function, whyMissing(src.language)))
		return "", errors.New(strings.Join(append(head, listFunctions(first.everything)...), "\n"))
	}
	if r.Remarks {
		for i, v := range views {
			head = append(head, []string{"Vectorization:", "Vectorization with compare_options:"}[i])
			head = append(head, describeRemarks(v.remarks, src.name)...)
		}
	}
	if r.Cycles {
		for i, v := range views {
			head = append(append(head, []string{"Innermost loops, by llvm-mca:", "Innermost loops with compare_options:"}[i]), v.cycles...)
		}
	}
	var source []string
	if r.SourceLines {
		source = strings.Split(src.text, "\n")
	}
	var body []string
	if len(views) > 1 {
		head = append(head, compareSizes(first, last)...)
		if body = diff(first, last, source); len(body) == 0 {
			body = []string{"The assembly is the same."}
		}
	} else if body = first.text(source); len(body) == 0 {
		body = []string{"No code was emitted. " + whyMissing(src.language)}
	}
	if r.Offset >= len(body) {
		return "", fmt.Errorf("%s\noffset %d is past the end: there are %d lines", head[0], r.Offset, len(body))
	}
	shown := page(body[r.Offset:])
	if next := r.Offset + len(shown); next < len(body) {
		shown = append(shown, "", fmt.Sprintf("Cut: %d of %d lines are left. Pass offset %d for the next ones, or function for one function.", len(body)-next, len(body), next))
		shown = append(shown, listFunctions(functionsOf(first.blocks))...)
	}
	return strings.Join(slices.Concat(head, []string{""}, shown), "\n"), nil
}

func page(lines []string) (shown []string) {
	room := maxPageBytes
	for _, text := range lines[:min(len(lines), maxPageLines)] {
		indent := len(text) - len(strings.TrimLeft(text, " "))
		text = text[:min(indent, maxLineLength)] + buildlog.Clip(text, maxLineLength)
		if room -= len(text) + len("\n"); room < 0 {
			break
		}
		shown = append(shown, text)
	}
	return shown
}

func whyMissing(l language) string {
	if l == rust {
		return "rustc emits a function only if it is used, or is pub, not generic and #[inline(never)]."
	}
	return "A static, inline or template function is emitted only if a call to it is left after inlining."
}

// listFunctions puts the user's own functions first.
func listFunctions(functions []function) (lines []string) {
	if len(functions) == 0 {
		return nil
	}
	lines = []string{"Functions, with their instructions:"}
	for _, f := range ownFirst(functions)[:min(len(functions), maxFunctions)] {
		lines = append(lines, fmt.Sprintf("  %s: %d", buildlog.Clip(f.name, maxNameShown), f.instructions))
	}
	if omitted := len(functions) - maxFunctions; omitted > 0 {
		lines = append(lines, fmt.Sprintf("  (and %d more)", omitted))
	}
	return lines
}
