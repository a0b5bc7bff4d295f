package tune

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/scratch"
)

// The names of a run's streams. Files go by their path.
const (
	stdoutName = "standard output"
	stderrName = "standard error"
)

// output is all that a run produced, by name.
type output map[string]stream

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

// stamp tells whether a file was written.
type stamp struct {
	size, modified int64
}

// stampFiles lists a folder's data files. Programs and objects are left out, because a script
// that builds as it runs makes different ones from patched sources.
func stampFiles(root string) map[string]stamp {
	stamps := map[string]stamp{}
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

// addFiles adds the files of a scratch copy that were written since the stamps were taken.
func (o output) addFiles(scratch *scratch.Copy, before map[string]stamp) error {
	for path, now := range stampFiles(scratch.Root) {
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
