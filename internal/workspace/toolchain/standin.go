package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"lathe/internal/base/proc"
)

// LauncherFile names the script that receives every call of a compiler, with the compiler as its first argument.
const LauncherFile = "launch"

// A prefix must name this machine, since what a cross compiler builds does not run here.
var compilerName = regexp.MustCompile(`^(` + map[string]string{"amd64": "x86_64", "arm64": "(aarch64|arm64)"}[runtime.GOARCH] +
	`(-\w+)?-(linux(-gnu)?|darwin[\d.]*)-)?(cc|gcc|clang|(c|g|clang)\+\+)(-\d+(\.\d+)*)?$`)

// IsCompiler reports whether a program's name is that of a C or C++ compiler for this machine, such as g++-12.
func IsCompiler(path string) bool { return compilerName.MatchString(filepath.Base(path)) }

// IsClang reports whether a compiler is clang, also behind a link such as cc.
func IsClang(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path) // One that does not resolve goes by its name.
	return strings.Contains(filepath.Base(path), "clang") || strings.Contains(filepath.Base(resolved), "clang")
}

// FindGCC returns gcc and g++. Each is "" if it is not on PATH, or is clang under that name.
func FindGCC(env proc.Env) (gcc, gxx string) {
	find := func(name string) string {
		if path, err := env.LookPath(name); err == nil && !IsClang(path) {
			return path
		}
		return ""
	}
	return find("gcc"), find("g++")
}

// Compilers maps the name of each compiler on PATH to its path.
func Compilers(env proc.Env) map[string]string {
	found := map[string]string{}
	for _, path := range programsOnPath(env, compilerName) {
		found[filepath.Base(path)] = path
	}
	return found
}

// WriteStandIn writes a script that hands its arguments to the launcher in dir, on behalf of a program.
func WriteStandIn(script, dir, program string) error {
	return WriteScript(script, fmt.Sprintf(`exec %s %s "$@"`, proc.Quote(filepath.Join(dir, LauncherFile)), proc.Quote(program)))
}

// WriteScript writes an executable shell script, and the folders above it.
func WriteScript(path, body string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700)
}
