package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is an environment as KEY=value entries. Its methods never change it, so calls can share one.
type Env []string

// Get returns the value of key, or "". As for a child process, the last entry wins.
func (e Env) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks key.
func (e Env) Without(key string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return strings.HasPrefix(entry, key+"=")
	})
}

// With returns a copy in which key has the given value.
func (e Env) With(key, value string) Env {
	return append(e.Without(key), key+"="+value)
}

// distinct returns a copy with only the last entry of each key, since getenv(3) would find the first.
func (e Env) distinct() Env {
	return (&exec.Cmd{Env: append([]string{}, e...)}).Environ() // A nil Env would be lathe's own.
}

// PathDirs lists the folders of PATH. Relative entries are left out, because they would
// be resolved against lathe's directory instead of the caller's.
func (e Env) PathDirs() []string {
	return slices.DeleteFunc(filepath.SplitList(e.Get("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir)
	})
}

// LookPath returns the absolute path of a program, given by absolute path or by its name on
// this environment's PATH. The error wraps exec.ErrNotFound.
func (e Env) LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		if filepath.IsAbs(name) && isExecutable(name) {
			return name, nil
		}
		return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
	}
	for _, dir := range e.PathDirs() {
		if path := filepath.Join(dir, name); isExecutable(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
