package scratch

import (
	"path/filepath"
	"regexp"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/toolchain"
)

// absoluteProgram matches a whole absolute path, and not the end of one such as $(TOP)/bin/gcc.
var absoluteProgram = regexp.MustCompile(`(^|[\s="'(;]|:-)((?:/[\w.+@-]+){2,})`)

func (s *Copy) reroutedDir() string { return filepath.Join(s.dir, "compilers") }

// rerouteCompilers makes a script that names a compiler by its absolute path, which no change
// of PATH affects, call it through the copy's launcher.
func (s *Copy) rerouteCompilers(text string) string {
	return absoluteProgram.ReplaceAllStringFunc(text, func(match string) string {
		if !toolchain.IsCompiler(match) {
			return match
		}
		parts := absoluteProgram.FindStringSubmatch(match)
		before, compiler := parts[1], parts[2]
		if _, err := s.project.Env.LookPath(compiler); err != nil || compiler != filepath.Clean(compiler) || disk.WithinAny([]string{s.dir}, compiler) {
			return match
		}
		standIn := s.reroutedDir() + compiler
		if !disk.Exists(standIn) && toolchain.WriteStandIn(standIn, s.Spare, compiler) != nil {
			return match
		}
		return before + standIn
	})
}
