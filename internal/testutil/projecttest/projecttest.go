// Package projecttest makes throw-away projects for tests.
package projecttest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

// Env returns an environment with the machine's PATH, and a home and state folder of the test's own.
func Env(t testing.TB) proc.Env {
	home := t.TempDir()
	return proc.Env{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LATHE_HOME=" + filepath.Join(home, "state"),
		"LATHE_GODBOLT_URL=http://127.0.0.1:1", "OMP_WAIT_POLICY=passive",
		"GORACE=atexit_sleep_ms=0", // The test binary is also the compiler wrapper, and would linger a second per file.
	}
}

// Dir returns a new folder that holds files, given by relative path.
func Dir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := Must(filepath.EvalSymlinks(t.TempDir()))
	for name, content := range files {
		Write(t, filepath.Join(dir, name), content)
	}
	return dir
}

// New returns an initialized project with a build script and the configuration "run".
func New(t testing.TB, files map[string]string, build, run string) *project.Project {
	t.Helper()
	p := Must(project.Open(Env(t), "/", Dir(t, files)))
	if _, _, err := p.Init(project.NewSettings("", "", "", "")); err != nil {
		t.Fatal(err)
	}
	Must(p.SetScript("", project.CompileScript, build))
	Must(p.SetScript("run", project.ExecuteScript, run))
	return p
}

// Write creates or replaces a file.
func Write(t testing.TB, path, content string) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Check(t, os.WriteFile(path, []byte(content), 0o666))
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Check(t, err)
	return string(content)
}

// Files returns the content of every file in a folder, outside .discopop.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == project.Folder {
			return fs.SkipDir
		} else if err == nil && d.Type().IsRegular() {
			files[Must(filepath.Rel(dir, path))] = Read(t, path)
		}
		return err
	}))
	return files
}

// Shell runs a script that must succeed, and returns its standard output.
func Shell(t testing.TB, env proc.Env, dir, script string) string {
	t.Helper()
	result := Must(proc.Run(t.Context(), proc.Command{Path: "bash", Args: []string{"-ec", script}, Dir: dir, Env: env}))
	if result.Code != 0 {
		t.Fatalf("%s %s:\n%s%s", script, result.Ending(), result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is for steps that set a test up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// NoScratchLeft fails the test if a scratch copy remains in env's state folder.
func NoScratchLeft(t testing.TB, env proc.Env) {
	t.Helper()
	if left := Must(filepath.Glob(filepath.Join(env.Get("LATHE_HOME"), "scratch", "*"))); len(left) > 0 {
		t.Errorf("scratch copies were left behind: %q", left)
	}
}
