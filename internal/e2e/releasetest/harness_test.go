package releasetest

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/testutil/explorertest"
	pt "lathe/internal/testutil/projecttest"
)

var released = flag.String("record", "", "write testdata from this released executable, instead of testing")

// executable is the lathe under test.
var executable string

type object = map[string]any

func TestMain(m *testing.M) {
	flag.Parse()
	if executable = *released; executable != "" {
		os.Exit(m.Run())
	}
	dir := pt.Must(os.MkdirTemp("", "lathe-release-"))
	executable = filepath.Join(dir, "lathe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", executable, "lathe/cmd/lathe")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	code := 1
	if build.Run() == nil {
		code = m.Run()
	}
	pt.Must(0, os.RemoveAll(dir))
	os.Exit(code)
}

// noteSources looks at the module's files, since go test reuses a result until a file that the test looked at changes.
var noteSources = sync.OnceValue(func() error {
	return filepath.WalkDir("../../..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != "../../.." && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		} else if err == nil {
			_, err = os.Lstat(path)
		}
		return err
	})
})

// user has a home, a folder, a port for a daemon and a Compiler Explorer of their own.
type user struct {
	*testing.T
	env             []string
	home, dir, port string
}

func newUser(t *testing.T, files map[string]string) user {
	pt.Check(t, noteSources())
	t.Parallel()
	env := pt.Env(t).With("LATHE_GODBOLT_URL", explorertest.New(t).URL)
	// rustup keeps its toolchains in the real home.
	env = env.With("RUSTUP_HOME", os.Getenv("RUSTUP_HOME"))
	if env.Get("RUSTUP_HOME") == "" {
		env = env.With("RUSTUP_HOME", filepath.Join(os.Getenv("HOME"), ".rustup"))
	}
	return user{t, env, env.Get("HOME"), pt.Dir(t, files), freePort(t)}
}

func freePort(t *testing.T) string {
	listener := pt.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { pt.Check(t, listener.Close()) }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (u user) shell(script string) string {
	u.Helper()
	return pt.Shell(u.T, u.env, u.dir, script)
}

// command adds the user's port to the commands that take one in the release.
func (u user) command(line string) *exec.Cmd {
	args := pt.Must(shellquote.Split(line))
	if name, _, _ := strings.Cut(line, " "); !strings.Contains(" parallelize rollback report completion help ", " "+name+" ") {
		args = append(args, "--daemon-port", u.port)
	}
	command := exec.Command(executable, args...)
	command.Env, command.Dir = u.env, u.dir
	return command
}

// run returns a command's exit status, its standard output, and all its output.
func (u user) run(line string) (code int, stdout, all string) {
	var out, errors strings.Builder
	command := u.command(line)
	command.Stdout, command.Stderr = &out, &errors
	if err := command.Run(); command.ProcessState == nil {
		u.Fatal(err)
	}
	return command.ProcessState.ExitCode(), out.String(), out.String() + errors.String()
}

func (u user) expect(line string, wantCode int, parts ...string) string {
	u.Helper()
	code, stdout, all := u.run(line)
	if compact := new(bytes.Buffer); json.Compact(compact, []byte(stdout)) == nil {
		all += compact.String()
	}
	for _, part := range append(parts, "") {
		if code != wantCode || !strings.Contains(all, part) {
			u.Fatalf("lathe %s: want status %d and %q, got %d:\n%s", line, wantCode, part, code, all)
		}
	}
	return stdout
}

// serve starts a server, waits for its port, and returns the function that stops it.
func (u user) serve(line, port string) (stop func()) {
	command := u.command(line)
	pt.Check(u.T, command.Start())
	stop = func() {
		if command.ProcessState == nil {
			pt.Check(u.T, command.Process.Signal(os.Interrupt))
			_ = command.Wait() // Its status is no part of the record.
		}
	}
	u.Cleanup(stop)
	eventually(u.T, "lathe listens", func() bool {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && connection.Close() == nil
	})
	return stop
}

// eventually polls a condition. Its limit only keeps a broken test from hanging.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// agent is an MCP client whose answers go into a transcript.
type agent struct {
	user
	session *mcp.ClientSession
	*transcript
}

func (u user) connect(flags string) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session := pt.Must(client.Connect(u.Context(), &mcp.CommandTransport{Command: u.command(flags)}, nil))
	u.Cleanup(func() { _ = session.Close() }) // The test is over.
	return session
}

func newAgent(t *testing.T, files map[string]string) agent {
	u := newUser(t, files)
	return agent{u, u.connect(""), newTranscript(t)}
}

// ask calls a tool, and returns its answer with the key isError. One that is no JSON object becomes the key text.
func (a agent) ask(tool string, arguments object) object {
	result := pt.Must(a.session.CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
	answer := decode(result.Content[0].(*mcp.TextContent).Text)
	answer["isError"] = result.IsError
	return answer
}

func decode(text string) (answer object) {
	if json.Unmarshal([]byte(text), &answer) != nil || answer == nil {
		return object{"text": text}
	}
	return answer
}

// call is ask for the transcript. The arguments are the members of a JSON object.
func (a agent) call(tool, members string) object {
	var arguments object
	pt.Check(a.T, json.Unmarshal([]byte("{"+members+"}"), &arguments))
	answer := a.ask(tool, arguments)
	a.note(tool, fmt.Sprintf("%s {%s}", tool, members), answer)
	return maps.Clone(answer)
}

// about is call for a tool that takes the project.
func (a agent) about(tool, members string) object {
	return a.call(tool, strings.TrimSuffix(`"project_path": ".", `+members, ", "))
}
