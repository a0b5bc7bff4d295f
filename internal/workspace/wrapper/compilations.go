package wrapper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/workspace/toolchain"
)

const compilationsFile = "compilations.jsonl"

// Compilation says how a build with OpenMP had one of its sources compiled.
type Compilation struct {
	// Source is relative to the project's root.
	Source string
	// Clang is set if the source was given to clang, and Optimized if with an -O flag other than -O0.
	Clang, Optimized bool
	// Swapped is clang's complaint, if gcc then compiled the source in its place. Such a source is listed twice.
	Swapped string
}

// Compilations returns what the stand-ins in dir have compiled so far.
func Compilations(dir string) ([]Compilation, error) {
	content, err := os.ReadFile(filepath.Join(dir, compilationsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []Compilation
	for decoder := json.NewDecoder(bytes.NewReader(content)); err == nil && decoder.More(); {
		all = append(all, Compilation{})
		err = decoder.Decode(&all[len(all)-1])
	}
	return all, err
}

func (w *wrapper) noteSources() error {
	for _, a := range w.given.arguments {
		if a.role == sourceInput && !a.isAssembly() && !w.given.plain {
			if err := w.note(a, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *wrapper) noteSwap(source argument, messages string) error {
	w.swapped.Store(true)
	return w.note(source, cmp.Or(strings.ReplaceAll(toolchain.Complaint(messages), w.Root+"/", ""), "it gave no reason"))
}

func (w *wrapper) note(source argument, swapped string) error {
	path, err := filepath.Abs(source.words[0])
	if err != nil || w.Mode < withOpenMP || probePath.MatchString(path) {
		return err
	}
	entry := Compilation{Clang: toolchain.IsClang(w.driver), Swapped: swapped}
	entry.Source, _ = filepath.Rel(w.Root, path) // Both are absolute.
	for _, flag := range w.given.words(compileFlag) {
		if strings.HasPrefix(flag, "-O") {
			entry.Optimized = flag != "-O0"
		}
	}
	// An entry is one write, so those of a parallel build do not mix.
	file, err := os.OpenFile(filepath.Join(w.Dir, compilationsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(entry), file.Close())
}
