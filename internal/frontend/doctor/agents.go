package doctor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/frontend/agents"
)

func (e *examination) checkAgents() {
	user, checked := agents.User{Env: e.Env, Dir: e.Dir}, 0
	for _, agent := range agents.All() {
		if agent.Installed(user) {
			checked++
			e.checkAgent(agent, user)
		}
	}
	if checked == 0 {
		e.note("agents", Absent, "none of "+agents.IDs()+" was found", "")
	}
}

func (e *examination) checkAgent(agent agents.Agent, user agents.User) {
	setup := "lathe --setup " + agent.ID
	entry, path, err := agent.Registered(user)
	switch {
	case errors.Is(err, agents.ErrNotRegistered):
		e.note(agent.Name, Absent, "lathe is not registered in "+path, setup)
	case err != nil:
		e.note(agent.Name, Broken, err.Error(), fmt.Sprintf("${EDITOR:-vi} %s && %s", proc.Quote(path), setup))
	case agent.InFolder() && !e.startsOnlyLathe(entry):
		e.note(agent.Name, Absent, fmt.Sprintf("not tried, since %s may have come with the folder and runs %s", path, entry), "lathe --verify "+agent.ID)
	default:
		if tools, err := entry.Handshake(e.ctx, user); err != nil {
			e.note(agent.Name, Broken, err.Error(), agents.Entry{Command: append(strings.Fields(setup), keptFlags(entry)...)}.String())
		} else {
			e.note(agent.Name, Works, fmt.Sprintf("%s starts and lists %d tools", entry, tools), "")
		}
	}
}

// keptFlags returns the entry's settings, which --setup would drop unless they are given again.
func keptFlags(entry agents.Entry) (kept []string) {
	for i, word := range entry.Command {
		switch flag, _, hasValue := strings.Cut(word, "="); {
		case word == "--debug", hasValue && slices.Contains(agents.EntryFlags, strings.TrimPrefix(flag, "--")):
			kept = append(kept, word)
		case strings.HasPrefix(word, "--") && slices.Contains(agents.EntryFlags, word[2:]) && i+1 < len(entry.Command):
			kept = append(kept, word, entry.Command[i+1])
		}
	}
	return kept
}

// startsOnlyLathe reports whether an entry is one that --setup writes for this executable.
func (e *examination) startsOnlyLathe(entry agents.Entry) bool {
	own, _ := os.Executable() // If it is unknown, the files differ.
	program, _ := e.Env.LookPath(entry.Command[0])
	a, errA := os.Stat(own)
	b, errB := os.Stat(program)
	return errA == nil && errB == nil && os.SameFile(a, b) && len(entry.Env) == 0 && slices.Equal(keptFlags(entry), entry.Command[1:])
}
