//go:build long

package enginetest

import (
	"path/filepath"
	"strings"
	"testing"

	"lathe/internal/analysis"
)

func TestOtherPlatformsGetTheSameVerdicts(t *testing.T) {
	platforms := map[string]platform{
		// Plain char is unsigned there, which would make it another program.
		"arm64":     {target: "aarch64-linux-gnu", flags: "-fsigned-char", emulator: "qemu-aarch64-static -L /usr/aarch64-linux-gnu"},
		"libc++":    {cxxFlags: "-stdlib=libc++"},
		"fortified": {flags: "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -D_GLIBCXX_ASSERTIONS"},
	}
	verdict := func(loop analysis.Loop) string {
		if loop.Pragma == nil {
			return "sequential"
		}
		return describe(loop)
	}
	for _, path := range labelledPrograms(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			native := map[[2]int]string{}
			for _, loop := range analyseCase(t, path, platform{}).result.Loops {
				native[[2]int{loop.Line, loop.Column}] = verdict(loop)
			}
			for name, on := range platforms {
				if on.cxxFlags != "" && strings.HasSuffix(path, ".c") {
					continue
				}
				t.Run(name, func(t *testing.T) {
					c := analyseCase(t, path, on)
					checkLabels(t, c.name, c.labelled, c.result)
					for _, loop := range c.result.Loops {
						if want, ok := native[[2]int{loop.Line, loop.Column}]; ok && verdict(loop) != want {
							t.Errorf("%s:%d is %s on this machine, and here: %s", c.name, loop.Line, want, describe(loop))
						}
					}
				})
			}
		})
	}
}
