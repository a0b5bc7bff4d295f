package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lathe/forwarder"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/frontend/tools"
	"lathe/internal/workspace/project"
)

type object = map[string]any

// question is a command that a tool answers, through the same forwarder as for an agent.
type question struct {
	toolFlags
	projectPath string
	asJSON      bool
}

func newQuestion(command *cobra.Command) *question {
	q := &question{toolFlags: toolFlags{command}}
	command.Flags().SortFlags = false
	return q
}

// finish adds the flags that all questions have, after the command's own.
func (q *question) finish(run func(c caller, args []string) error) *cobra.Command {
	q.Flags().BoolVar(&q.asJSON, "json", false, "print the answer as an agent gets it")
	q.RunE = action(func(_ *cobra.Command, c caller, args []string) error {
		err := run(c, args)
		if _, said := errors.AsType[exitStatus](err); err != nil && !said && q.asJSON {
			fmt.Fprintln(q.OutOrStdout(), tools.Failure(err).Text)
			return exitStatus(exitFailure)
		}
		return err
	})
	return q.Command
}

// aboutProject is finish for a question about the project around a file, if there is one, or around the caller.
func (q *question) aboutProject(around *string, run func(c caller, p *project.Project, args []string) error) *cobra.Command {
	addProjectFlag(q.Command, &q.projectPath)
	return q.finish(func(c caller, args []string) error {
		p, err := c.findProject(q.projectPath, *around)
		if err != nil {
			return err
		}
		return run(c, p, args)
	})
}

// session is a connection to the tools.
type session struct {
	*forwarder.Forwarder
	ctx    context.Context
	stderr *terminal.Printer
	// servedBy says where the last call ran.
	servedBy string
}

func (q *question) connect(c caller) *session {
	o := forwarder.Options{Env: c.env, Dir: c.dir, Tools: registry(), DaemonPort: c.port, Log: log.New(q.ErrOrStderr(), "lathe: ", 0)}
	return &session{Forwarder: forwarder.New(q.Context(), o), ctx: q.Context(), stderr: printer(q.Command, q.ErrOrStderr(), c.env)}
}

func findTool(all []tools.Tool, name string) (tools.Tool, error) {
	i := slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == name })
	if i < 0 {
		return tools.Tool{}, fmt.Errorf("there is no tool %.60q: `lathe call` lists them", name)
	}
	return all[i], nil
}

// call runs a tool, and shows its progress meanwhile.
func (s *session) call(name string, arguments object) (reply tools.Answer) {
	tool, err := findTool(s.Tools, name)
	if err != nil {
		return tools.Failure(err)
	}
	raw, err := json.Marshal(arguments)
	if err != nil {
		return tools.Failure(err)
	}
	update, stop := s.stderr.Progress()
	defer stop()
	reply, s.servedBy = s.Follow(s.ctx, tool, raw, update)
	return reply
}

// ask calls a tool with the flags' arguments and some more.
func (q *question) ask(c caller, name string, more object) tools.Answer {
	s, arguments := q.connect(c), q.arguments()
	defer s.Close()
	maps.Copy(arguments, more)
	return s.call(name, arguments)
}

// show asks a tool about a project, and writes the answer as JSON or with write.
func show[A any, P interface {
	*A
	answer.Any
}](q *question, c caller, p *project.Project, tool string, arguments object, write func(*terminal.View, P)) error {
	arguments["project_path"] = p.Root
	reply, decoded := q.ask(c, tool, arguments), P(new(A))
	if q.asJSON {
		fmt.Fprintln(q.OutOrStdout(), reply.Text)
	} else if reply.IsError {
		return terminal.ToolError(reply)
	} else if err := reply.Read(decoded); err != nil {
		return fmt.Errorf("reading the answer of %s: %w", tool, err)
	} else {
		write(printer(q.Command, q.OutOrStdout(), c.env).About(p, c.dir), decoded)
	}
	return statusOf(reply)
}

// statusOf returns an answer's exitStatus, or nil for success.
func statusOf(reply tools.Answer) error {
	var change answer.Change
	_ = reply.Read(&change) // A listing has no status.
	switch {
	case reply.IsError || slices.Contains([]answer.Status{answer.Failed, answer.Rejected, answer.Ambiguous}, change.Status):
		return exitStatus(exitFailure)
	case change.Status == answer.Timeout, change.Status == answer.Partial && change.Returncode != answer.NothingToDo:
		return exitStatus(exitPartial)
	default:
		return nil
	}
}

// readInput reads standard input until it ends, or until an interrupt.
func (q *question) readInput() ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if content, err = io.ReadAll(io.LimitReader(q.InOrStdin(), tools.MaxPayload+1)); len(content) > tools.MaxPayload {
			err = fmt.Errorf("standard input is over the limit of %d MiB", tools.MaxPayload>>20)
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		return content, err
	case <-q.Context().Done():
		return nil, q.Context().Err()
	}
}
