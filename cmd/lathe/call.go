package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"lathe/forwarder"
	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/jobs"
	"lathe/internal/frontend/terminal"
	"lathe/internal/frontend/tools"
)

func callCommand() *cobra.Command {
	q := newQuestion(&cobra.Command{
		Use:   "call [TOOL [JSON|-]]",
		Short: "Call any of the agents' tools, or list them",
		Long: "Call a tool with a JSON object of arguments, given here or on standard input, and print its answer.\n" +
			"A missing project_path is filled in. Without a tool, list them all.",
		Example: "  lathe call get_project_status\n" +
			`  lathe call compare_side_effects '{"function": "update_cell"}'` + "\n" +
			`  lathe call build '{"output_type": "test_failures"}'`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 2 {
				return errors.New("give the tool's arguments as one JSON object, in single quotes")
			} else if len(args) > 0 {
				_, err = findTool(registry(), args[0])
			}
			if err == nil && len(args) == 2 && args[1] != "-" {
				_, err = parseArguments([]byte(args[1]))
			}
			return err
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			for _, tool := range registry() {
				if len(args) == 0 {
					names = append(names, cobra.CompletionWithDesc(tool.Name, terminal.FirstSentence(tool.Description)))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	})
	addProjectFlag(q.Command, &q.projectPath)
	return q.finish(q.callTool)
}

func parseArguments(text []byte) (object, error) {
	var raw map[string]json.RawMessage
	err := json.Unmarshal(text, &raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf(`the arguments must be a JSON object such as '{"limit": 5}': at byte %d, %w`, syntax.Offset, err)
	} else if err != nil || raw == nil {
		return nil, fmt.Errorf(`the arguments must be a JSON object such as '{"limit": 5}', not %.100q`, text)
	}
	arguments := object{}
	for name, value := range raw {
		arguments[name] = value
	}
	return arguments, nil
}

func (q *question) callTool(c caller, args []string) (err error) {
	out := printer(q.Command, q.OutOrStdout(), c.env)
	if len(args) == 0 {
		return q.listTools(out)
	}
	text := []byte("{}")
	if len(args) > 1 {
		if text = []byte(args[1]); args[1] == "-" {
			if text, err = q.readInput(); err != nil {
				return err
			}
		}
	}
	arguments, err := parseArguments(text)
	if err != nil {
		return err
	}
	s := q.connect(c)
	defer s.Close()
	if err := q.addProject(c, s, args[0], arguments); err != nil {
		return err
	}
	reply := s.awaitLocalJob(s.call(args[0], arguments))
	var indented bytes.Buffer
	if q.asJSON {
		fmt.Fprintln(q.OutOrStdout(), reply.Text)
	} else if json.Indent(&indented, []byte(reply.Text), "", "  ") == nil {
		out.JSON(indented.String())
	} else {
		out.Text(reply.Text)
	}
	return statusOf(reply)
}

func (q *question) listTools(out *terminal.Printer) error {
	if !q.asJSON {
		out.Tools(registry())
		return nil
	}
	var all []object
	for _, tool := range registry() {
		all = append(all, object{"name": tool.Name, "description": tool.Description, "inputSchema": tool.Schema})
	}
	return json.NewEncoder(q.OutOrStdout()).Encode(object{"tools": all})
}

// addProject fills in the folder that a tool works in, unless the arguments name one.
func (q *question) addProject(c caller, s *session, name string, arguments object) error {
	tool, err := findTool(s.Tools, name)
	if err != nil {
		return err
	}
	if tool.Takes("directory") && arguments["directory"] == nil && q.projectPath != "" {
		arguments["directory"] = q.projectPath
	}
	if !tool.Takes("project_path") || arguments["project_path"] != nil {
		return nil
	}
	p, err := c.findProject(q.projectPath, "")
	if err == nil {
		arguments["project_path"] = p.Root
	} else if errors.Is(err, errNoProject) { // The call may be the one that sets it up.
		arguments["project_path"], err = c.dir, nil
	}
	return err
}

// awaitLocalJob returns the result of a background job that would otherwise end with this process.
func (s *session) awaitLocalJob(reply tools.Answer) tools.Answer {
	var started answer.JobStart
	if reply.Read(&started) != nil || started.Status != answer.Started || s.servedBy == forwarder.Daemon {
		return reply
	}
	s.stderr.Note(remedy.Say("No daemon is running to keep the job, so this command waits for it."))
	reply = s.call("get_project_status", object{"project_path": started.ProjectPath, "job_id": started.ID, "wait_seconds": math.MaxInt32})
	var ended answer.Project
	if reply.Read(&ended) != nil || ended.Job == nil || ended.Job.Result == nil {
		return tools.Answer{Text: reply.Text, IsError: true}
	}
	return tools.Answer{Text: string(ended.Job.Result), IsError: ended.Job.State == jobs.Failed}
}
