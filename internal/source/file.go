package source

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
)

// File is one version of a file's text, with its tokens and lines. It never changes.
type File struct {
	Text   string
	Tokens Tokens

	lineStarts []int
}

// NewFile reads C or C++ text.
func NewFile(text string) *File { return NewFileWith(text, Lex) }

// NewFileWith reads a text with one of this package's lexers.
func NewFileWith(text string, lex func(string) Tokens) *File {
	f := &File{Text: text, Tokens: lex(text), lineStarts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	return f
}

// Line returns the line of an offset.
func (f *File) Line(offset int) int { return sort.SearchInts(f.lineStarts, offset+1) }

// Column returns the column of an offset.
func (f *File) Column(offset int) int { return offset - f.LineStart(f.Line(offset)) + 1 }

// LineStart returns the offset of a line, or the text's end for a line past it.
func (f *File) LineStart(line int) int {
	if line > len(f.lineStarts) {
		return len(f.Text)
	}
	return f.lineStarts[max(line, 1)-1]
}

// Offset returns the offset of a line and column, or of the nearest place on that line.
func (f *File) Offset(line, column int) int {
	return f.LineStart(line) + min(max(column-1, 0), len(f.LineText(line)))
}

// LineText returns a line with its break.
func (f *File) LineText(line int) string { return f.Text[f.LineStart(line):f.LineStart(line+1)] }

// Indent returns the spacing with which a line starts.
func (f *File) Indent(line int) string {
	text := f.LineText(line)
	return text[:len(text)-len(strings.TrimLeft(text, " \t"))]
}

// Newline returns the line break for lines that are added at an offset.
func (f *File) Newline(offset int) string {
	if strings.HasSuffix(f.Text[:offset], "\r") {
		return "\r" // A "\n" would merge with that one.
	}
	return cmp.Or(LineBreak(f.Text[offset:]), LineBreak(f.Text), "\n")
}

// TokenFrom returns the index of the first token that starts at or after an offset, and whether it starts there.
func (f *File) TokenFrom(offset int) (int, bool) {
	return slices.BinarySearchFunc(f.Tokens, offset, func(t Token, offset int) int { return cmp.Compare(t.Start, offset) })
}

// TokenAt returns the index of the token that starts at a line and column.
func (f *File) TokenAt(line, column int) (int, bool) {
	if line < 1 || column < 1 || column > len(f.LineText(line)) {
		return 0, false
	}
	return f.TokenFrom(f.Offset(line, column))
}

// Between returns the tokens that start at or after one offset, and before another.
func (f *File) Between(start, end int) Tokens {
	first, _ := f.TokenFrom(start)
	last, _ := f.TokenFrom(end)
	return slices.Clip(f.Tokens[first:max(first, last)])
}

// From returns the tokens from a line and column to the end of lastLine.
func (f *File) From(line, column, lastLine int) Tokens {
	return f.Between(f.Offset(line, column), f.LineStart(lastLine+1))
}

// Gap returns the offsets of the spacing and comments before a token, or before the text's end.
func (f *File) Gap(index int) (start, end int) {
	if end = len(f.Text); index < len(f.Tokens) {
		end = f.Tokens[index].Start
	}
	return f.Tokens.At(index - 1).End(), end
}

// IsBetweenTokens reports whether an offset cuts no token.
func (f *File) IsBetweenTokens(offset int) bool {
	next, _ := f.TokenFrom(offset)
	start, _ := f.Gap(next)
	return start <= offset
}

// Lines returns the text's lines as the compiler counts them, without their breaks.
func (f *File) Lines() []string {
	lines := make([]string, f.Line(len(f.Text)-1))
	for i := range lines {
		lines[i] = strings.TrimRight(f.LineText(i+1), "\r\n")
	}
	if len(lines) > 0 {
		lines[0] = strings.TrimPrefix(lines[0], byteOrderMark)
	}
	return lines
}

// Pieces yields all of the text in order: tokens, which are code, and the spacing and comments between them.
func (f *File) Pieces() iter.Seq2[string, bool] {
	return func(yield func(text string, isCode bool) bool) {
		at := textStart(f.Text)
		for _, t := range f.Tokens {
			if !yield(f.Text[at:t.Start], false) || !yield(t.Text, true) {
				return
			}
			at = t.End()
		}
		yield(f.Text[at:], false)
	}
}
