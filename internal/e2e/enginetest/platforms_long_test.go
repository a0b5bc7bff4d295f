//go:build long

package enginetest

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOtherPlatformsGetTheSameVerdicts(t *testing.T) {
	platforms := map[string]platform{
		// Plain char is unsigned there, which would make it another program.
		"arm64":     {target: "aarch64-linux-gnu", flags: "-fsigned-char", emulator: "qemu-aarch64-static -L /usr/aarch64-linux-gnu"},
		"libc++":    {cxxFlags: "-stdlib=libc++"},
		"fortified": {flags: "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -D_GLIBCXX_ASSERTIONS"},
	}
	verdicts := func(c labelledCase) map[int]string {
		byLine := map[int]string{}
		for _, loop := range c.result.Loops {
			if loop.Pragma == nil {
				byLine[loop.Line] += "(sequential)"
			} else {
				byLine[loop.Line] += "(" + describe(loop) + ")"
			}
		}
		return byLine
	}
	for _, path := range labelledPrograms(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			native := verdicts(analyseCase(t, path, platform{}))
			for name, on := range platforms {
				if on.cxxFlags != "" && strings.HasSuffix(path, ".c") {
					continue
				}
				t.Run(name, func(t *testing.T) {
					c := analyseCase(t, path, on)
					checkLabels(t, c.name, c.labelled, c.result)
					for at, got := range verdicts(c) {
						if want, ok := native[at]; ok && got != want {
							t.Errorf("%s:%d is %s on this machine, and here %s", c.name, at, want, got)
						}
					}
				})
			}
		})
	}
}
