package agents

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
)

var command = []string{"/bin/lathe", "--debug"}

// edits holds files before and after registering command.
var edits = []struct{ name, agent, before, after string }{
	{"empty", "cursor", "", "{\n  \"mcpServers\": {\n    \"lathe\": {\n      \"command\": \"/bin/lathe\",\n      \"args\": [\"--debug\"]\n    }\n  }\n}\n"},
	{"only a comment", "opencode", "// mine", "// mine\n{\n  \"mcp\": {\n    \"lathe\": {\n      \"type\": \"local\",\n      \"command\": [\"/bin/lathe\", \"--debug\"]\n    }\n  }\n}\n"},
	{"Windows", "cursor",
		"\uFEFF{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {} // mine \r\n\t},\r\n} // end",
		"\uFEFF{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}, // mine \r\n\t\t\"lathe\": {\r\n\t\t\t\"command\": \"/bin/lathe\",\r\n\t\t\t\"args\": [\"--debug\"]\r\n\t\t}\r\n\t},\r\n} // end"},
	{"one line", "gemini", `{"n":1e999,}`, `{"n":1e999, "mcpServers": {"lathe": {"command": "/bin/lathe", "args": ["--debug"]}},}`},
	{"null section", "gemini", `{"mcpServers":null}`, `{"mcpServers":{"lathe": {"command": "/bin/lathe", "args": ["--debug"]}}}`},
	{"an earlier entry", "vscode",
		`{"servers":{},"servers":{"lathe":{"env":{"A":"b"},"command":/*c*/"old","args":[ "--debug" ]}}}`,
		`{"servers":{},"servers":{"lathe":{"env":{"A":"b"},"command":/*c*/"/bin/lathe","args":[ "--debug" ], "type": "stdio"}}}`},
	{"new table", "codex", "model = 'x' # mine\r\n[mcp_servers.lathe.env]\r\nA = 'b'",
		"model = 'x' # mine\r\n[mcp_servers.lathe.env]\r\nA = 'b'\r\n\r\n[mcp_servers.lathe]\r\ncommand = \"/bin/lathe\"\r\nargs = [\"--debug\"]\r\n"},
	{"an earlier table", "codex", "[mcp_servers.'lathe'] # c\n  args = [\n 'x',\n] # d\n[z]\ncommand = 1\n",
		"[mcp_servers.'lathe'] # c\n  args = [\"--debug\"] # d\n  command = \"/bin/lathe\"\n[z]\ncommand = 1\n"},
	{"dotted keys", "codex", "[mcp_servers]\nlathe.command = 'old'\n", "[mcp_servers]\nlathe.command = \"/bin/lathe\"\nlathe.args = [\"--debug\"]\n"},
	{"inline table", "codex", "mcp_servers = { a = { command = 'a' } }\n",
		"mcp_servers = { lathe.args = [\"--debug\"], lathe.command = \"/bin/lathe\", a = { command = 'a' } }\n"},
	{"a header in a string", "codex", "s = '''\n[mcp_servers.lathe]\n'''\n",
		"s = '''\n[mcp_servers.lathe]\n'''\n\n[mcp_servers.lathe]\ncommand = \"/bin/lathe\"\nargs = [\"--debug\"]\n"},
}

// configured returns an agent whose configuration holds content.
func configured(t *testing.T, id, content string) (Agent, User, string) {
	agent, user := pt.Must(Find(id)), User{pt.Env(t), t.TempDir()}
	path := pt.Must(agent.ConfigPath(user))
	pt.Write(t, path, content)
	return agent, user, path
}

func TestRegisteringKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			agent, user, path := configured(t, c.agent, c.before)
			for _, wantChange := range []bool{true, false} {
				if _, changed, err := agent.Register(user, command); err != nil || changed != wantChange {
					t.Fatalf("changed is %v, with error %v", changed, err)
				}
				if diff := cmp.Diff(c.after, pt.Read(t, path)); diff != "" {
					t.Fatal(diff)
				}
			}
			if entry, _, err := agent.Registered(user); err != nil || !slices.Equal(entry.Command, command) {
				t.Errorf("the entry is %q, with error %v", entry.Command, err)
			}
		})
	}
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ agent, content, want string }{
		{"claude_code", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"claude_code", "\n[]", "line 2: the configuration must be an object"},
		{"claude_code", "{\n\"mcpServers\": []}", `line 2: "mcpServers" must be an object`},
		{"cursor", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "a = 1\n\na = 2\n", "line 3"},
		{"codex", "\n[[mcp_servers]]\n", "line 2: mcp_servers must be a table"},
		{"codex", "[mcp_servers.lathe.command]\n", "cannot edit"},
		{"codex", "[mcp_servers.lathe]\nurl = 'http://127.0.0.1:1/mcp'\n", `"url" must go`},
		{"gemini", `{"mcpServers": {"lathe": {"httpUrl": "http://127.0.0.1:1/mcp"}}}`, `"httpUrl" must go`},
	} {
		agent, user, path := configured(t, c.agent, c.content)
		if _, _, err := agent.Register(user, command); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want %q", c.content, err, c.want)
		}
		if got := pt.Read(t, path); got != c.content {
			t.Errorf("%q became %q", c.content, got)
		}
	}
}

func TestAnEntryThatIsSwitchedOffIsNotReady(t *testing.T) {
	for setting, off := range map[string]bool{"enabled = false": true, "disabled = true": true, "enabled = true": false, "enabled = []": false} {
		agent, user, _ := configured(t, "codex", "[mcp_servers.lathe]\ncommand = 'lathe'\n"+setting)
		if _, _, err := agent.Registered(user); (err != nil) != off {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestALinkedPrivateFileStaysSo(t *testing.T) {
	agent, user := pt.Must(Find("Claude-Code")), User{pt.Env(t), t.TempDir()}
	if _, _, err := agent.Registered(user); !errors.Is(err, ErrNotRegistered) {
		t.Errorf("without a file: %v", err)
	}
	target := filepath.Join(t.TempDir(), "dotfile")
	pt.Check(t, os.WriteFile(target, []byte("{}"), 0o600))
	pt.Check(t, os.Symlink(target, pt.Must(agent.ConfigPath(user))))
	_, _, err := agent.Register(user, command)
	if mode := pt.Must(os.Stat(target)).Mode(); err != nil || mode != 0o600 || !strings.Contains(pt.Read(t, target), "/bin/lathe") {
		t.Errorf("error %v, mode %v, content %s", err, mode, pt.Read(t, target))
	}
}

func TestConfigurationFollowsTheAgentsVariables(t *testing.T) {
	dir := pt.Dir(t, map[string]string{"opencode/opencode.json": "{}"})
	user := User{proc.Env{"XDG_CONFIG_HOME=" + dir, "CODEX_HOME=/codex", "CLAUDE_CONFIG_DIR=/claude", "GEMINI_CLI_HOME=/gemini"}, "/work"}
	for id, want := range map[string]string{
		"opencode": dir + "/opencode/opencode.json", "codex": "/codex/config.toml", "claude_code": "/claude/.claude.json", "vscode": "/work/.vscode/mcp.json", "cursor": "",
		"gemini": "/gemini/.gemini/settings.json",
	} {
		if got, err := pt.Must(Find(id)).ConfigPath(user); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v, want %q", id, got, err, want)
		}
	}
}

// FuzzEdit checks that whatever parses is either refused, or differs afterwards only in lathe's own fields.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(c.agent, strings.TrimPrefix(c.before, "\uFEFF"), "/a b/\"<\\\x7f\u2028é")
	}
	f.Fuzz(func(t *testing.T, id, content, program string) {
		agent, err := Find(id)
		if err != nil || !utf8.ValidString(program) || strings.Contains(content, "nan") { // NaN equals nothing.
			return
		}
		var s syntax = jsonSyntax{}
		if agent.ID == "codex" {
			s = tomlSyntax{}
		}
		edited, err := agent.edit(s, []byte(content), []string{program})
		if err != nil {
			if agent.ID != "codex" && strings.Contains(err.Error(), "cannot edit") {
				t.Fatalf("%q was refused: %v", content, err)
			}
			return
		}
		want, got := pt.Must(s.decode([]byte(content))), pt.Must(s.decode(edited))
		if want == nil {
			want = map[string]any{}
		}
		entry := want
		for _, name := range []string{agent.section, EntryName} {
			if entry[name] == nil {
				entry[name] = map[string]any{}
			}
			entry = entry[name].(map[string]any)
		}
		for _, field := range agent.fields([]string{program}) {
			entry[field.name] = field.value
		}
		if !reflect.DeepEqual(want, got) {
			t.Errorf("%q became %q", content, edited)
		}
	})
}
