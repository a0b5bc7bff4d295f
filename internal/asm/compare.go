package asm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/base/buildlog"
)

// diff returns a unified diff, or nothing if only the numbering of labels differs.
func diff(before, after view, source []string) []string {
	text := func(v view) string {
		v.blocks = renumber(v.blocks)
		return strings.Join(append(v.text(source), ""), "\n")
	}
	unified := udiff.Unified("options", "compare_options", text(before), text(after))
	if unified == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(unified, "\n"), "\n")
}

// renumber counts jump targets from one in each function. Compilers count through the file, so one
// more branch at its top would make every later one a difference.
func renumber(blocks []block) []block {
	names, counts := map[string]string{}, map[string]int{}
	for _, b := range blocks {
		if b.function != "" && strings.HasPrefix(b.label, ".L") {
			counts[b.function]++
			names[b.label] = fmt.Sprintf(".L_%d", counts[b.function])
		}
	}
	rename := func(symbol string) string {
		if name, isTarget := names[symbol]; isTarget {
			return name
		}
		return symbol
	}
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].lines = slices.Clone(blocks[i].lines)
		for n, l := range blocks[i].lines {
			if strings.Contains(l.text, ".L") {
				blocks[i].lines[n].text = mapSymbols(l.text, rename)
			}
		}
	}
	return blocks
}

// compareSizes counts instructions in all, and in each function whose count changed.
func compareSizes(before, after view) []string {
	var names []string
	var total [2]int
	sizes := map[string][2]int{}
	for side, v := range []view{before, after} {
		for _, f := range functionsOf(v.blocks) {
			size, known := sizes[f.name]
			if !known {
				names = append(names, f.name)
			}
			size[side], total[side] = f.instructions, total[side]+f.instructions
			sizes[f.name] = size
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return sizes[name][0] == sizes[name][1] })
	lines := []string{fmt.Sprintf("Instructions: %d -> %d", total[0], total[1])}
	for _, name := range names[:min(len(names), maxFunctions/2)] {
		lines = append(lines, fmt.Sprintf("  %s: %d -> %d", buildlog.Clip(name, maxNameShown), sizes[name][0], sizes[name][1]))
	}
	if omitted := len(names) - maxFunctions/2; omitted > 0 {
		lines = append(lines, fmt.Sprintf("  (and %d more)", omitted))
	}
	return lines
}
