package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/home"
	"lathe/internal/base/proc"
)

const (
	// maxOutput stops a command that prints without end before it fills the disk.
	maxOutput = 4 << 30
	// Folders of earlier builds are kept up to this age, size and number.
	keptFor     = 24 * time.Hour
	keptBytes   = 2 << 30
	keptFolders = 200

	progressInterval = time.Second
	exitCodeFile     = "exit_code"
)

// output is the folder that one build's commands write to, one after the other.
type output struct {
	dir            string
	stdout, stderr stream
	limit          int64
	// watch is told the latest line now and then.
	watch func(line string)

	mutex    sync.Mutex
	stop     context.CancelCauseFunc
	reported time.Time
}

// stream is one of the two files. The current command's part of it begins at start.
type stream struct {
	*output
	file        *os.File
	start, size int64
}

func newOutput(env proc.Env, limit int64) (*output, error) {
	state, err := home.Dir(env)
	if err != nil {
		return nil, err
	}
	base := filepath.Join(state, "builds")
	o := &output{limit: cmp.Or(limit, maxOutput)}
	if err = os.MkdirAll(base, 0o700); err == nil {
		sweep(base, time.Now())
		o.dir, err = os.MkdirTemp(base, "output-")
	}
	for name, s := range map[string]*stream{"stdout": &o.stdout, "stderr": &o.stderr} {
		if s.output = o; err == nil {
			s.file, err = os.OpenFile(filepath.Join(o.dir, name), os.O_RDWR|os.O_CREATE, 0o600)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("making a folder for the output (set LATHE_HOME to move it): %w", err)
	}
	return o, nil
}

// begin returns the writers for a command, and calls stop if they cannot take its output.
func (o *output) begin(stop context.CancelCauseFunc) (stdout, stderr io.Writer) {
	o.stop, o.reported = stop, time.Now()
	o.stdout.start, o.stderr.start = o.stdout.size, o.stderr.size
	return &o.stdout, &o.stderr
}

// Write never fails: the command is ended as a whole rather than by a broken pipe.
func (s *stream) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stdout.size+s.stderr.size >= s.limit {
		s.stop(fmt.Errorf("it printed more than the limit of %d MiB; make it print less", s.limit>>20))
		return len(p), nil
	}
	n, err := s.file.Write(p)
	if s.size += int64(n); err != nil {
		s.stop(fmt.Errorf("its output could not be saved: %w", err))
	}
	if time.Since(s.reported) >= progressInterval {
		text := bytes.TrimSpace(p)
		text = text[bytes.LastIndexByte(text, '\n')+1:]
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("}")) { // cargo's JSON is no news.
			s.reported = time.Now()
			s.watch(buildlog.Clip(buildlog.Plain(text), maxCommandLine))
		}
	}
	return len(p), nil
}

// written returns what the last command printed. Reading it fails once ctx is done.
func (o *output) written(ctx context.Context) (stdout, stderr io.Reader) {
	section := func(s *stream) io.Reader {
		return cancellable{ctx, io.NewSectionReader(s.file, s.start, s.size-s.start)}
	}
	return section(&o.stdout), section(&o.stderr)
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

func (o *output) close(exitCode int) error {
	return errors.Join(o.stdout.file.Close(), o.stderr.file.Close(),
		os.WriteFile(filepath.Join(o.dir, exitCodeFile), []byte(strconv.Itoa(exitCode)+"\n"), 0o600))
}

// sweep removes the oldest folders. One without an exit code may belong to a build that
// still runs, so only age removes it.
func sweep(base string, now time.Time) {
	type folder struct {
		path     string
		size     int64
		written  time.Time
		finished bool
	}
	var folders []folder
	entries, _ := os.ReadDir(base) // What cannot be read or removed now is left to the next sweep.
	for _, entry := range entries {
		f := folder{path: filepath.Join(base, entry.Name())}
		for _, name := range []string{".", "stdout", "stderr", exitCodeFile} {
			if info, err := os.Stat(filepath.Join(f.path, name)); err == nil {
				f.size, f.finished = f.size+info.Size(), name == exitCodeFile
				if info.ModTime().After(f.written) {
					f.written = info.ModTime()
				}
			}
		}
		folders = append(folders, f)
	}
	slices.SortFunc(folders, func(a, b folder) int { return b.written.Compare(a.written) })
	var size int64
	for i, f := range folders {
		if now.Sub(f.written) > keptFor || f.finished && (size+f.size > keptBytes || i >= keptFolders) {
			_ = os.RemoveAll(f.path)
		} else {
			size += f.size
		}
	}
}
