package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"lathe/internal/base/version"
	"lathe/internal/frontend/agents"
)

func (c caller) user() agents.User {
	return agents.User{Env: c.env, Dir: c.dir}
}

// entryCommand returns how an agent is to start lathe.
func (o *rootOptions) entryCommand(c caller, agent agents.Agent) ([]string, error) {
	program, err := os.Executable()
	if o.fullPath {
		if program, err = c.env.LookPath("lathe"); err != nil {
			err = errors.New("--full-path needs lathe on PATH: install it there, or leave the flag out to register this executable")
		}
	}
	command := []string{program}
	// An earlier flag stays, since dropping `--tools readonly` or `--godbolt-url off` would lift a restriction.
	earlier, path, fault := agent.Registered(c.user()) // Registering reports a file that cannot be read.
	if fault == nil {
		o.trace.Printf("%s has the entry %s", path, earlier)
	} else {
		o.trace.Print(fault)
	}
	for _, name := range agents.EntryFlags {
		if flag := o.flags.Lookup(name); flag.Changed {
			command = append(command, "--"+name, flag.Value.String())
		} else if value, given := earlier.Flag(name); given {
			command = append(command, "--"+name, value)
		}
	}
	if o.debug {
		command = append(command, "--debug")
	}
	return command, err
}

// setUp goes on after a failure, since one agent's file says nothing about another's.
func (o *rootOptions) setUp(c caller, chosen []agents.Agent, out io.Writer) error {
	var faults []error
	for _, agent := range chosen {
		command, err := o.entryCommand(c, agent)
		if err != nil {
			return err
		}
		o.trace.Printf("registering %s with %s", agents.Entry{Command: command}, agent.Name)
		switch path, changed, err := agent.Register(c.user(), command); {
		case err != nil:
			faults = append(faults, fmt.Errorf("setting up %s: %w", agent.Name, err))
		case changed:
			fmt.Fprintf(out, "✓ %s is now configured in %s. Restart it to load lathe.\n", agent.Name, path)
		default:
			fmt.Fprintf(out, "✓ %s is already configured in %s.\n", agent.Name, path)
		}
	}
	return errors.Join(faults...)
}

func (o *rootOptions) setUpAll(c caller, out io.Writer) error {
	var installed []agents.Agent
	for _, agent := range agents.All() {
		if agent.Installed(c.user()) {
			installed = append(installed, agent)
		} else {
			fmt.Fprintf(out, "⚠ Skipping %s: not installed\n", agent.Name)
		}
	}
	if len(installed) == 0 {
		fmt.Fprintln(out, "No agent was found. `lathe --setup AGENT` registers with one anyway.")
	}
	return o.setUp(c, installed, out)
}

func (o *rootOptions) verifyEntry(ctx context.Context, c caller, agent agents.Agent, out io.Writer) error {
	entry, path, err := agent.Registered(c.user())
	if err != nil {
		return err
	}
	o.trace.Printf("starting %s, the entry in %s", entry, path)
	tools, err := entry.Handshake(ctx, c.user())
	if err != nil {
		return fmt.Errorf("%w\n`lathe --setup %s` rewrites the entry in %s", err, agent.ID, path)
	}
	fmt.Fprintf(out, "✓ Configuration verified: %s starts and lists %d tools\n", entry, tools)
	return nil
}

func (o *rootOptions) showStatus(ctx context.Context, c caller, out io.Writer) {
	executable, _ := os.Executable() // Only shown.
	fmt.Fprintf(out, "lathe %s at %s\n", version.Build(), executable)
	showDaemon(ctx, c, out)
	fmt.Fprintln(out, "Agents:")
	for _, agent := range agents.All() {
		switch entry, path, err := agent.Registered(c.user()); {
		case errors.Is(err, agents.ErrNotRegistered):
			fmt.Fprintf(out, "  %s: ✗ Not configured\n", agent.ID)
		case err != nil:
			fmt.Fprintf(out, "  %s: ✗ %v\n", agent.ID, err)
		default:
			fmt.Fprintf(out, "  %s: ✓ Configured in %s: %s\n", agent.ID, path, entry)
		}
	}
}

// agentValue is the value of --setup or --verify.
type agentValue struct{ agents.Agent }

func (v *agentValue) String() string { return v.ID }
func (*agentValue) Type() string     { return "agent" }

func (v *agentValue) Set(id string) (err error) {
	v.Agent, err = agents.Find(id)
	return err
}
