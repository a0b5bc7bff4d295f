package patch

import (
	"strings"
	"sync"

	"lathe/internal/base/disk"
	"lathe/internal/source"
	"lathe/internal/workspace/project"
)

// Source is one version of a file's text. Its tokens are cut finely, so that no formatter changes them.
type Source struct {
	*source.File
	hash string
	lex  func(text string) source.Tokens
	code func() *code
}

// NewSource reads the content of a C or C++ file.
func NewSource(content []byte) *Source {
	return newSource(string(content), source.LexFine)
}

// sourceOf is NewSource for a file that may also be a Makefile or the like.
func sourceOf(name, text string) *Source {
	if project.IsBuildFile(name) && !project.IsSource(name) {
		return newSource(text, source.LexPlain)
	}
	return newSource(text, source.LexFine)
}

func newSource(text string, lex func(string) source.Tokens) *Source {
	s := &Source{File: source.NewFileWith(text, lex), hash: disk.Hash([]byte(text)), lex: lex}
	s.code = sync.OnceValue(func() *code { return newCode(s.Tokens) })
	return s
}

// Bytes returns the content.
func (s *Source) Bytes() []byte { return []byte(s.Text) }

// Digest identifies the code from a position to the end of endLine, whatever its spacing and comments.
func (s *Source) Digest(line, column, endLine int) string {
	var code []byte
	for _, t := range s.From(line, column, endLine) {
		code = append(append(code, strings.TrimSpace(t.Text)...), ' ')
	}
	return disk.Hash(code)
}
