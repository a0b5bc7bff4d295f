package toolchain

import (
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/base/proc"
)

// WithRustup adds rustup's folder to a PATH that lacks cargo, as that of an editor often does.
func WithRustup(env proc.Env) proc.Env {
	home := env.Get("CARGO_HOME")
	if home == "" {
		home = filepath.Join(env.Get("HOME"), ".cargo")
	}
	if _, err := env.LookPath("cargo"); err == nil || !filepath.IsAbs(home) {
		return env
	}
	return env.With("PATH", strings.Join(append(env.PathDirs(), filepath.Join(home, "bin")), string(os.PathListSeparator)))
}
