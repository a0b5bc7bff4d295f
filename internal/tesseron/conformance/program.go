package conformance

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/base/proc"
)

// patience is how long anything that must happen may take. It only keeps a broken host from hanging the run.
const patience = 30 * time.Second

// Program is a running host program. One goroutine at a time may drive it.
type Program struct {
	input io.WriteCloser
	kill  context.CancelFunc
	// exited is closed once the output has been read, and result and fault are set.
	exited chan struct{}
	result proc.Result
	fault  error

	// mutex guards the rest.
	mutex sync.Mutex
	// events has those that no step has used.
	events     []any
	log        strings.Builder
	transcript strings.Builder
}

// Start runs a host program, which the caller must Kill. The fixture is written into env's HOME.
func Start(ctx context.Context, command []string, env proc.Env, fixture []byte) (*Program, error) {
	file, err := os.CreateTemp(env.Get("HOME"), "fixture-*.json")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(fixture)
	if err = cmp.Or(err, file.Close()); err != nil {
		return nil, err
	}
	path := command[0]
	if strings.Contains(path, "/") {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	// With a real pipe, nothing waits for more input after the program has ended.
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &Program{input: input, exited: make(chan struct{})}
	ctx, p.kill = context.WithCancel(ctx)
	output, stdout := io.Pipe()
	go func() {
		defer stdout.Close()
		defer stdin.Close()
		p.result, p.fault = proc.Run(ctx, proc.Command{
			Path: path, Args: command[1:], Dir: ".", Env: env.With("TESSERON_FIXTURE", file.Name()),
			Stdin: stdin, StdoutCopy: stdout, StderrCopy: logWriter{p},
		})
	}()
	go func() {
		defer close(p.exited)
		p.readEvents(output)
	}()
	return p, nil
}

type logWriter struct{ *Program }

func (w logWriter) Write(text []byte) (int, error) {
	w.note("stderr", strings.TrimSpace(string(text)))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.log.Write(text)
}

func (p *Program) readEvents(output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		p.note("stdout", strings.TrimSpace(string(line)))
		var event any
		if json.Unmarshal(line, &event) == nil {
			p.mutex.Lock()
			p.events = append(p.events, event)
			p.mutex.Unlock()
		}
	}
}

func (p *Program) note(source, text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	fmt.Fprintf(&p.transcript, "%-7s %.4000s\n", source, text)
}

// Transcript returns everything that was said so far.
func (p *Program) Transcript() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.transcript.String()
}

// await polls a condition for as long as the program may still meet it.
func (p *Program) await(what string, holds func() bool) error {
	for deadline := time.After(patience); !holds(); {
		select {
		case <-p.exited:
			if holds() {
				return nil
			}
			return fmt.Errorf("awaiting %s: %w", what, p.ending())
		case <-deadline:
			return fmt.Errorf("gave up awaiting %s", what)
		case <-time.After(2 * time.Millisecond):
		}
	}
	return nil
}

func (p *Program) ending() error {
	return cmp.Or(p.fault, fmt.Errorf("the program %s", p.result.Ending()))
}

// takeEvent uses up the first event that fits a pattern, and returns nil if there is none.
func (p *Program) takeEvent(pattern any) object {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, event := range p.events {
		if fields, isObject := event.(object); isObject && (captures{}).match("event", pattern, event) == nil {
			p.events = slices.Delete(p.events, i, i+1)
			return fields
		}
	}
	return nil
}

// Event awaits and uses up an event that fits a pattern.
func (p *Program) Event(pattern any) (event map[string]any, err error) {
	err = p.await("the event "+show(pattern), func() bool {
		event = p.takeEvent(pattern)
		return event != nil
	})
	return event, err
}

// Command returns when the program has obeyed.
func (p *Program) Command(command any) error {
	p.note("stdin", show(command))
	if _, err := fmt.Fprintln(p.input, show(command)); err != nil {
		return err
	}
	_, err := p.Event(object{"event": "done"})
	return err
}

func (p *Program) awaitLog(text string) error {
	return p.await(fmt.Sprintf("%q on standard error", text), func() bool {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		return strings.Contains(p.log.String(), text)
	})
}

// Finish ends the program's input, and expects it to exit with that status.
func (p *Program) Finish(status int) error {
	p.input.Close()
	select {
	case <-p.exited:
	case <-time.After(patience):
		return fmt.Errorf("the program still runs %v after the end of its input", patience)
	}
	if p.fault != nil || p.result.Code != status {
		return fmt.Errorf("want the exit status %d: %w", status, p.ending())
	}
	return nil
}

// Kill ends the program without a shutdown, unless it has ended.
func (p *Program) Kill() {
	p.kill()
	<-p.exited
	p.input.Close()
}
