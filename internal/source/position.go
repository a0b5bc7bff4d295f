package source

import "cmp"

// Place is a line of a file. Unless its holder says otherwise, File is relative to the project root, with slashes.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Compare orders places by file and line.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.File, other.File), p.Line-other.Line)
}

// Position is a byte of a file. A line or column of 0 is unknown.
// The position of a loop's keyword is the loop's identity within one analysis.
type Position struct {
	Place
	Column int `json:"column,omitempty"`
}

// At returns a position.
func At(file string, line, column int) Position { return Position{Place{file, line}, column} }

// Compare orders positions by file, line and column.
func (p Position) Compare(other Position) int {
	return cmp.Or(p.Place.Compare(other.Place), p.Column-other.Column)
}

// Before orders two positions of one file.
func (p Position) Before(other Position) bool {
	return p.Line < other.Line || p.Line == other.Line && p.Column < other.Column
}

// Span is a loop or a function: the code from a position to the end of a line.
type Span struct {
	Position
	EndLine int `json:"end_line"`
}

// Holds reports whether a position lies in the span. One without a column does if its line does.
func (s Span) Holds(p Position) bool {
	return p.File == s.File && p.Line <= s.EndLine && (!p.Before(s.Position) || p.Line == s.Line && p.Column == 0)
}
