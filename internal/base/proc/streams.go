package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// streams connects a child's standard input, output and error to a reader and two writers.
type streams struct {
	// forChild are the three files that the child gets.
	forChild []*os.File
	// lent are those of them that were opened here, and own are the other ends of the pipes.
	lent, own []*os.File
	copies    errgroup.Group
	// draining counts the outputs that some process still holds.
	draining sync.WaitGroup
}

func openStreams(stdin io.Reader, outputs ...io.Writer) (*streams, error) {
	s := &streams{}
	err := s.addInput(stdin)
	for _, output := range outputs {
		if err == nil {
			err = s.addOutput(output)
		}
	}
	if err != nil {
		s.closeLent()
		_ = s.close()
		return nil, err
	}
	return s, nil
}

func (s *streams) addInput(stdin io.Reader) error {
	if file, isFile := stdin.(*os.File); isFile {
		s.forChild = append(s.forChild, file)
		return nil
	} else if stdin == nil {
		null, err := os.Open(os.DevNull)
		if err == nil {
			s.lend(null)
		}
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.lend(r)
	s.copyThrough(w, w, stdin, func() {})
	return nil
}

func (s *streams) addOutput(output io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.lend(w)
	s.draining.Add(1)
	s.copyThrough(r, output, r, s.draining.Done)
	return nil
}

func (s *streams) lend(file *os.File) {
	s.forChild, s.lent = append(s.forChild, file), append(s.lent, file)
}

// copyThrough closes the pipe after the copy, so that a child never waits for one that has failed.
func (s *streams) copyThrough(pipe *os.File, to io.Writer, from io.Reader, done func()) {
	s.own = append(s.own, pipe)
	s.copies.Go(func() error {
		defer done()
		defer pipe.Close()
		// A child need not read its input, and close cuts a copy short.
		if _, err := io.Copy(to, from); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			return err
		}
		return nil
	})
}

// closeLent is for when the child has its files.
func (s *streams) closeLent() { closeAll(s.lent) }

// await waits until no process holds the outputs any more, or for as long as limit.
func (s *streams) await(limit time.Duration) {
	drained := make(chan struct{})
	go func() {
		s.draining.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(limit):
	}
}

// close returns the first failure of a copy, once all have ended.
func (s *streams) close() error {
	closeAll(s.own)
	return s.copies.Wait()
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // It may be closed already, and holds nothing back.
	}
}
