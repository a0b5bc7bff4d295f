// Package agents registers lathe with MCP clients. It changes only the fields of its own entry
// that say how to start lathe, and leaves every other byte of the user's file as it was.
package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/base/proc"
)

// EntryName is lathe's name in an agent's configuration.
const EntryName = "lathe"

// EntryFlags are the flags with a value that an entry may pass to lathe.
var EntryFlags = []string{"daemon-port", "tools", "godbolt-url"}

// User is where to look for configuration.
type User struct {
	Env proc.Env
	Dir string
}

// Agent is one MCP client.
type Agent struct {
	// ID is its name on the command line.
	ID, Name string
	// program is on PATH when the agent is installed.
	program string
	// folder holds the configuration. It starts with "~/", or else is relative to the user's directory.
	folder string
	// folderVariable, when set, replaces folder but for its trailing variableSuffix.
	folderVariable, variableSuffix string
	// files lists the configuration's possible names: the first that exists, or else the first.
	files []string
	// section holds the entries, and entryType is the value of their "type", if they have one.
	section, entryType string
	// commandIsList is for an entry whose "command" holds the arguments too.
	commandIsList bool
}

// All returns the agents that lathe can register with.
func All() []Agent {
	return []Agent{
		{ID: "claude_code", Name: "Claude Code", program: "claude", folder: "~/", folderVariable: "CLAUDE_CONFIG_DIR",
			files: []string{".claude.json"}, section: "mcpServers", entryType: "stdio"},
		{ID: "opencode", Name: "OpenCode", program: "opencode", folder: "~/.config/opencode", folderVariable: "XDG_CONFIG_HOME", variableSuffix: "opencode",
			files: []string{"opencode.jsonc", "opencode.json"}, section: "mcp", entryType: "local", commandIsList: true},
		{ID: "codex", Name: "Codex", program: "codex", folder: "~/.codex", folderVariable: "CODEX_HOME", files: []string{"config.toml"}, section: "mcp_servers"},
		{ID: "cursor", Name: "Cursor", program: "cursor", folder: "~/.cursor", files: []string{"mcp.json"}, section: "mcpServers"},
		{ID: "vscode", Name: "VS Code", program: "code", folder: ".vscode", files: []string{"mcp.json"}, section: "servers", entryType: "stdio"},
		{ID: "gemini", Name: "Gemini CLI", program: "gemini", folder: "~/.gemini", folderVariable: "GEMINI_CLI_HOME", variableSuffix: ".gemini",
			files: []string{"settings.json"}, section: "mcpServers"},
	}
}

// IDs lists the agents for a message.
func IDs() string {
	var ids []string
	for _, agent := range All() {
		ids = append(ids, agent.ID)
	}
	return strings.Join(ids, ", ")
}

// Find returns the agent with an ID, which may be spelled with capitals, hyphens or spaces.
func Find(id string) (Agent, error) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	all := All()
	if i := slices.IndexFunc(all, func(a Agent) bool { return strings.EqualFold(plain(a.ID), plain(id)) }); i >= 0 {
		return all[i], nil
	}
	return Agent{}, fmt.Errorf("there is no agent %q: choose one of %s", id, IDs())
}

// ConfigPath returns the agent's configuration file, which need not exist.
func (a Agent) ConfigPath(u User) (string, error) {
	folder := filepath.Join(u.Dir, a.folder)
	if moved := u.Env.Get(a.folderVariable); a.folderVariable != "" && filepath.IsAbs(moved) {
		folder = filepath.Join(moved, a.variableSuffix)
	} else if rest, inHome := strings.CutPrefix(a.folder, "~/"); inHome {
		if folder = filepath.Join(u.Env.Get("HOME"), rest); !filepath.IsAbs(folder) {
			return "", fmt.Errorf("the configuration of %s is in the home folder: set HOME to its absolute path", a.Name)
		}
	}
	for _, name := range a.files {
		if exists(filepath.Join(folder, name)) {
			return filepath.Join(folder, name), nil
		}
	}
	return filepath.Join(folder, a.files[0]), nil
}

// InFolder reports whether the configuration belongs to the current folder, not to the user.
func (a Agent) InFolder() bool {
	return !strings.HasPrefix(a.folder, "~/")
}

// Installed reports whether the agent's program, or a configuration file of its, can be found.
func (a Agent) Installed(u User) bool {
	_, notOnPath := u.Env.LookPath(a.program)
	_, notInHome := u.Env.LookPath(filepath.Join(u.Env.Get("HOME"), "."+a.program, "bin", a.program))
	path, err := a.ConfigPath(u)
	return notOnPath == nil || notInHome == nil || err == nil && exists(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
