package asm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/base/remedy"
	"lathe/internal/workspace/toolchain"
)

type family string

const (
	gcc   family = "gcc"
	clang family = "clang"
	rustc family = "rustc"
)

// installed is a compiler on the caller's PATH.
type installed struct {
	name, path      string
	family          family
	version, target string
}

var (
	// driverName has groups for a target's prefix, the driver and its version.
	driverName = regexp.MustCompile(`^((?:[\w.]+-)*?)(gcc|g\+\+|cc|c\+\+|clang\+\+|clang-cl|clang|rustc)(?:-(\d[\d.]*))?$`)
	banner     = regexp.MustCompile(`(?m)(gcc|clang|^rustc) (?:version )?(\d[\w.-]*)`)
	targetLine = regexp.MustCompile(`(?m)^(?:Target|host): (\S+)`)
)

// isLocalName tells a driver from an id of the service, some of which look like cross compilers.
func isLocalName(env proc.Env, name string) bool {
	m := driverName.FindStringSubmatch(name)
	return m != nil && (m[1] == "" || onPath(env, name))
}

func onPath(env proc.Env, name string) bool {
	_, err := env.LookPath(name)
	return err == nil
}

// driverNames lists the C and Rust drivers on PATH. With -x, a C driver compiles C++ as well.
func driverNames(env proc.Env) []string {
	var names []string
	for _, dir := range env.PathDirs() {
		entries, _ := os.ReadDir(dir) // PATH often names folders that do not exist.
		for _, entry := range entries {
			if name := entry.Name(); strings.Contains(name, "gcc") || strings.Contains(name, "clang") || name == "rustc" {
				if m := driverName.FindStringSubmatch(name); m != nil && slices.Contains([]family{gcc, clang, rustc}, family(m[2])) && onPath(env, name) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// newestClang returns "" if there is none. A plain clang is the user's own choice, so it wins.
func newestClang(env proc.Env) string {
	if onPath(env, "clang") {
		return "clang"
	}
	best, newest := "", 0
	for _, name := range driverNames(env) {
		if major, err := strconv.Atoi(strings.TrimPrefix(name, "clang-")); err == nil && major > newest {
			best, newest = name, major
		}
	}
	return best
}

// defaultDriver names the compiler for a job that names none.
func defaultDriver(env proc.Env, j job) (string, error) {
	gnu := map[language]string{cxx: "g++", plainC: "gcc"}[j.language]
	switch {
	case j.language == rust:
		return "rustc", nil
	case !j.msvc && onPath(env, j.build.driver):
		return j.build.driver, nil
	case !j.msvc && onPath(env, gnu):
		return gnu, nil
	}
	if name := newestClang(env); name != "" {
		return name, nil
	} else if onPath(env, gnu) {
		return gnu, nil
	}
	return "", errors.New("neither gcc nor clang is on PATH. " + toolchain.InstallAdvice)
}

// probe asks a driver what it is, since names mislead: on macOS, gcc is clang.
func probe(ctx context.Context, env proc.Env, name string) (installed, error) {
	return probeIn(ctx, env, "/", name)
}

// probeIn is probe in a folder, which may choose rustup's toolchain.
func probeIn(ctx context.Context, env proc.Env, dir, name string) (installed, error) {
	path, err := env.LookPath(name)
	if err != nil {
		return installed{}, remedy.Error(name, " is not on PATH: install it, or choose another compiler with ", remedy.ListCompilers.Name())
	}
	ask := "-v"
	if strings.Contains(name, "rustc") {
		ask = "-vV"
	}
	result, err := proc.Run(ctx, proc.Command{Path: path, Args: []string{ask}, Dir: dir, Env: env.With("LC_ALL", "C"), Timeout: localTimeout, OutputLimit: 64 << 10})
	if err != nil {
		return installed{}, err
	}
	said := result.Stdout + result.Stderr
	version, target := banner.FindStringSubmatch(said), targetLine.FindStringSubmatch(said)
	if version == nil || target == nil {
		return installed{}, remedy.Error(path, " does not answer as gcc, clang or rustc, but with ", summarize([]byte(said)), ": mend it, or choose another compiler with ", remedy.ListCompilers.Name())
	}
	return installed{name, path, family(version[1]), version[2], target[1]}, nil
}

func (i installed) isX86() bool {
	return hasPrefix(i.target, "x86_64", "amd64", "i386", "i486", "i586", "i686")
}

func (i installed) String() string {
	return fmt.Sprintf("local %s %s", i.name, i.version)
}
