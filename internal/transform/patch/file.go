package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
)

// file is one of the user's files, on its way from what the disk holds to what Commit writes.
type file struct {
	name         string
	onDisk, text string
	// A missing file is empty.
	missing, hasPragmas bool
	// edits are waiting to go into text, so that many of them cost one pass.
	edits []udiff.Edit

	lexed *Source
	// alignments are by base, and claimed has the words that belong to a patch.
	alignments map[string]*alignment
	claimed    map[int]bool
}

func newFile(name, content string) *file {
	f := &file{name: name, onDisk: content, alignments: map[string]*alignment{}, claimed: map[int]bool{}}
	f.setText(content)
	return f
}

// open reads a file once.
func (t *Tree) open(name string) (*file, error) {
	if t.files[name] == nil {
		content, err := os.ReadFile(t.project.Path(name))
		missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
		if err != nil && !missing {
			return nil, err
		}
		t.files[name] = newFile(name, string(content))
		t.files[name].missing = missing
	}
	return t.files[name], nil
}

func (f *file) setText(text string) {
	f.text, f.hasPragmas, f.lexed, f.edits = text, strings.Contains(text, "pragma"), nil, nil
}

func (f *file) source() *Source {
	if f.lexed == nil {
		f.lexed = sourceOf(f.name, f.text)
	}
	return f.lexed
}

func (f *file) isFree(word int) bool { return !f.claimed[word] }

// lineOf returns the line of a word, or the last one.
func (f *file) lineOf(word int) int {
	_, offset := f.source().Gap(word)
	return f.source().Line(offset)
}

func (f *file) overlaps(edit udiff.Edit) bool {
	return slices.ContainsFunc(f.edits, func(other udiff.Edit) bool { return other.Start < edit.End && edit.Start < other.End })
}

// result returns the text with the waiting edits.
func (f *file) result() string {
	text, err := udiff.Apply(f.text, f.edits)
	if err != nil {
		panic(fmt.Sprintf("the edits of %s were not checked: %v", f.name, err))
	}
	return text
}

// base returns a text that the ledger holds.
func (t *Tree) base(name, hash string) *Source {
	if t.bases[hash] == nil {
		t.bases[hash] = sourceOf(name, t.ledger.Bases[hash].Text)
	}
	return t.bases[hash]
}

func (t *Tree) align(f *file, h Hunk) *alignment {
	if f.alignments[h.Base] == nil {
		f.alignments[h.Base] = align(t.base(h.File, h.Base), f.source(), t.changes[h.Base])
	}
	return f.alignments[h.Base]
}
