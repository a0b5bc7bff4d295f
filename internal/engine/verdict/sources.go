package verdict

import (
	"os"
	"path/filepath"

	"lathe/internal/source"
)

// sources reads the project's files, for the few facts that the IR does not keep.
type sources struct {
	root   string
	files  map[string]*source.File
	macros map[string]map[string]source.Tokens
}

func newSources(root string) sources {
	return sources{root, map[string]*source.File{}, map[string]map[string]source.Tokens{}}
}

func (s sources) relative(path string) string {
	if relative, err := filepath.Rel(s.root, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

// file returns a file of the project. An unreadable one is empty.
func (s sources) file(name string) *source.File {
	if s.files[name] == nil {
		text, _ := os.ReadFile(filepath.Join(s.root, filepath.FromSlash(name)))
		s.files[name] = source.NewFile(string(text))
	}
	return s.files[name]
}

func (s sources) macrosOf(file string) map[string]source.Tokens {
	if s.macros[file] == nil {
		s.macros[file] = s.file(file).Tokens.Macros()
	}
	return s.macros[file]
}

// from returns the code from a position to the end of a line.
func (s sources) from(at Place, column, lastLine int) source.Tokens {
	return s.file(at.File).From(at.Line, column, lastLine)
}

// around returns all of a file's code, and the index in it of the first token from a position on.
func (s sources) around(at Place, column int) (source.Tokens, int) {
	f := s.file(at.File)
	index, _ := f.TokenFrom(f.Offset(at.Line, column))
	return f.Tokens, index
}

// afterDirective returns where the code after a preprocessor directive starts.
func (s sources) afterDirective(at Place) source.Position {
	code, index := s.around(at, 1)
	for _, t := range code[index:] {
		if f := s.file(at.File); t.Kind != source.Directive {
			return source.At(at.File, f.Line(t.Start), f.Column(t.Start))
		}
	}
	return source.Position{Place: at, Column: 1}
}
