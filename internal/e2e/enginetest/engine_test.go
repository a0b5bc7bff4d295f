package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/instrument"
	"lathe/internal/engine/profile"
	"lathe/internal/engine/verdict"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

// home is shared by all tests, so that the runtime is compiled once.
var home string

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	var err error
	if home, err = os.MkdirTemp("", "lathe-engine-"); err != nil {
		panic(err)
	}
	code := m.Run()
	if err := os.RemoveAll(home); err != nil {
		panic(err)
	}
	os.Exit(code)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// project is a folder of sources with an instrumented build.
type project struct {
	t       *testing.T
	root    string
	env     proc.Env
	clang   toolchain.Clang
	session *instrument.Session
}

// newProject writes the files.
func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	return newProjectOn(t, files, platform{})
}

// platform is a way to build and run programs. The zero value is this machine's.
type platform struct {
	target, flags, cxxFlags, emulator string
	hooksOnly                         bool
	budget                            time.Duration
}

func newProjectOn(t *testing.T, files map[string]string, on platform) *project {
	t.Helper()
	// The race detector would otherwise make each compiler wrapper wait a second before it exits.
	env := proc.Env(os.Environ()).With("HOME", home).With("GORACE", "atexit_sleep_ms=0")
	p := &project{t: t, root: must(filepath.EvalSymlinks(t.TempDir()))(t), env: env}
	for name, text := range files {
		p.write(name, text)
	}
	p.clang = must(toolchain.FindClang(t.Context(), env, ""))(t)
	if on.target != "" {
		p.clang.CC, p.clang.CXX = crossCompiler(t, p.clang.CC, on.target), crossCompiler(t, p.clang.CXX, on.target)
	}
	p.session = must(instrument.NewSession(t.Context(), instrument.Options{
		Clang: p.clang, Executable: must(os.Executable())(t), Root: p.root, Dir: t.TempDir(),
		CacheDir: filepath.Join(home, "cache"), Env: env, HooksOnly: on.hooksOnly, Budget: on.budget,
	}))(t)
	return p
}

var writingCompilers sync.Mutex

// crossCompiler returns a script that runs clang for another target.
func crossCompiler(t *testing.T, clang, target string) string {
	writingCompilers.Lock()
	defer writingCompilers.Unlock()
	script := filepath.Join(home, target, filepath.Base(clang))
	if _, err := os.Stat(script); err != nil {
		if err := toolchain.WriteScript(script, fmt.Sprintf(`exec %s --target=%s "$@"`, clang, target)); err != nil {
			t.Fatal(err)
		}
	}
	return script
}

func (p *project) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) try(env proc.Env, script string) proc.Result {
	p.t.Helper()
	return must(proc.Run(p.t.Context(), proc.Command{Path: "bash", Args: []string{"-ec", script}, Dir: p.root, Env: env}))(p.t)
}

// shell runs a script that must succeed, and returns what it printed.
func (p *project) shell(env proc.Env, script string) string {
	p.t.Helper()
	result := p.try(env, script)
	if result.Code != 0 {
		p.t.Fatalf("%s %s:\n%s", script, result.Ending(), result.Stderr)
	}
	return result.Stdout
}

func (p *project) instrumented(script string) string {
	p.t.Helper()
	return p.shell(p.session.RunEnv(p.env), script)
}

func (p *project) profile() *profile.Profile {
	p.t.Helper()
	return must(p.session.Profile())(p.t)
}

func (p *project) analyze() *verdict.Result {
	p.t.Helper()
	return must(verdict.Analyze(p.t.Context(), flow.NewProgram(p.t.Context(), p.profile())))(p.t).Result
}
