// Package outcome collects what a run printed and wrote, and compares that with other runs, apart from what varies by itself.
package outcome

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
)

// The names of a run's streams. Files go by their path.
const (
	Stdout = "standard output"
	Stderr = "standard error"
)

// Output is all that a run produced, by name.
type Output map[string]stream

// stream is either text or, when that is binary or too long to keep, its digest.
type stream struct {
	text   string
	digest string
}

func newStream(text string, digest []byte, complete bool) stream {
	if !complete || strings.Contains(text, "\x00") {
		return stream{digest: fmt.Sprintf("%x", digest)}
	}
	return stream{text: text}
}

// Of returns a run's standard output and error without its timing lines. digest is that of all its standard output.
func Of(run proc.Result, digest []byte, timing project.Timing) Output {
	return Output{
		Stdout: newStream(timing.Strip(run.Stdout), digest, run.StdoutLength <= proc.DefaultOutputLimit),
		Stderr: {text: timing.Strip(run.Stderr)},
	}
}

// Run runs a script in a copy, and returns all that it produced.
func Run(ctx context.Context, copied *scratch.Copy, script string, command proc.Command) (proc.Result, Output, error) {
	before, digest := StampFiles(copied.Root), sha256.New()
	command.StdoutCopy = digest
	result, err := copied.Run(ctx, script, command)
	if err != nil {
		return result, nil, err
	}
	out := Of(result, digest.Sum(nil), project.Timing{})
	return result, out, out.AddFiles(copied, before)
}

// Stamps are those of a folder's files, by path.
type Stamps map[string]stamp

// stamp tells whether a file was written.
type stamp struct {
	size, modified int64
}

// StampFiles lists a folder's data files. Programs and objects are left out, because a script
// that builds as it runs makes different ones from patched sources.
func StampFiles(root string) Stamps {
	stamps := Stamps{}
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && filepath.Ext(path) != ".o" {
			if info, err := d.Info(); err == nil && info.Mode()&0o111 == 0 {
				stamps[path] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
		return nil
	})
	return stamps
}

// AddFiles adds the files of a scratch copy that were written since the stamps were taken.
func (o Output) AddFiles(scratch *scratch.Copy, before Stamps) error {
	for path, now := range StampFiles(scratch.Root) {
		if before[path] == now {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		var text strings.Builder
		digest := sha256.New()
		complete := now.size <= proc.DefaultOutputLimit
		var sink io.Writer = digest
		if complete {
			sink = io.MultiWriter(digest, &text)
		}
		_, err = io.Copy(sink, file)
		_ = file.Close()
		if err != nil {
			return err
		}
		o["file "+strings.TrimPrefix(path, scratch.Root+"/")] = newStream(scratch.Original(text.String()), digest.Sum(nil), complete)
	}
	return nil
}

// Text returns that of a stream, or "" for one that is binary, too long or missing.
func (o Output) Text(name string) string { return o[name].text }
