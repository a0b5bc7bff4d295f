// Package toolchain finds the compilers on a caller's PATH.
package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"lathe/internal/base/proc"
)

const (
	// MinClang is the oldest major version whose IR lathe reads.
	MinClang = 15
	// InstallAdvice says how to get a usable clang.
	InstallAdvice = "Install it with `sudo apt-get install clang-19 libomp-19-dev` (Debian, Ubuntu), " +
		"`sudo dnf install clang libomp-devel` (Fedora) or `brew install llvm` (macOS), and put it on PATH"
	probeTimeout = time.Minute
)

// LenientFlags make clang accept what gcc only warns about, and keep -Werror from
// stopping a build over warnings that its author's compiler never gave.
var LenientFlags = []string{"-w", "-Wno-everything", "-Qunused-arguments"}

// Clang is one installation's pair of drivers.
type Clang struct {
	// CC and CXX are absolute paths.
	CC, CXX string
	Major   int
}

var (
	driverName    = regexp.MustCompile(`^clang(-\d+)?$`)
	versionBanner = regexp.MustCompile(`clang version (\d+)\.`)
)

// FindClang returns the clang to use. preferred, which may be empty, wins when it names a version
// or a path and is usable: recent enough, and able to link an OpenMP program. Otherwise the newest
// usable clang or clang-N on PATH wins. When none has OpenMP the same order holds without that
// test, since analysis needs no OpenMP library.
func FindClang(ctx context.Context, env proc.Env, preferred string) (Clang, error) {
	var chosen []Clang
	if preferred != "clang" && strings.Contains(filepath.Base(preferred), "clang") {
		if clang, err := Probe(ctx, env, preferred); err == nil {
			if HasOpenMP(ctx, env, clang) {
				return clang, nil
			}
			chosen = append(chosen, clang)
		}
	}
	var installed []Clang
	var faults []string
	for _, path := range programsOnPath(env, driverName) {
		if clang, err := Probe(ctx, env, path); err != nil {
			faults = append(faults, err.Error())
		} else {
			installed = append(installed, clang)
		}
	}
	slices.SortStableFunc(installed, func(a, b Clang) int { return cmp.Compare(b.Major, a.Major) })
	for _, clang := range installed {
		if HasOpenMP(ctx, env, clang) {
			return clang, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return Clang{}, err
	}
	if chosen = append(chosen, installed...); len(chosen) > 0 {
		return chosen[0], nil
	}
	found := "none is on PATH"
	if len(faults) > 0 {
		found = strings.Join(faults, "; ")
	}
	return Clang{}, fmt.Errorf("lathe needs clang %d or newer, but %s. %s", MinClang, found, InstallAdvice)
}

// Probe describes the clang with the given name or path, whether or not it has OpenMP.
func Probe(ctx context.Context, env proc.Env, name string) (Clang, error) {
	cc, err := env.LookPath(name)
	if err != nil {
		return Clang{}, err
	}
	major, err := remember(&versions, cc, func() (int, error) { return majorVersion(ctx, env, cc) })
	if err != nil {
		return Clang{}, err
	}
	if major < MinClang {
		return Clang{}, fmt.Errorf("%s is version %d", cc, major)
	}
	dir, base := filepath.Split(cc)
	cxx, err := env.LookPath(dir + strings.Replace(base, "clang", "clang++", 1))
	if err != nil {
		return Clang{}, fmt.Errorf("%s has no clang++ beside it", cc)
	}
	return Clang{CC: cc, CXX: cxx, Major: major}, nil
}

func majorVersion(ctx context.Context, env proc.Env, cc string) (int, error) {
	result, err := proc.Run(ctx, proc.Command{Path: cc, Args: []string{"--version"}, Dir: "/", Env: env, Timeout: probeTimeout})
	if err != nil {
		return 0, err
	}
	match := versionBanner.FindStringSubmatch(result.Stdout)
	if match == nil {
		return 0, fmt.Errorf("%s does not report a clang version", cc)
	}
	return strconv.Atoi(match[1])
}

// HasOpenMP reports whether clang finds omp.h and links the OpenMP library.
func HasOpenMP(ctx context.Context, env proc.Env, clang Clang) bool {
	const program = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
	searchPaths := env.Get("CPATH") + "\x00" + env.Get("LIBRARY_PATH")
	_, err := remember(&openMP, clang.CC, func() (int, error) {
		result, err := proc.Run(ctx, proc.Command{
			Path: clang.CC, Args: []string{"-fopenmp", "-x", "c", "-", "-o", os.DevNull},
			Dir: "/", Env: env, Stdin: strings.NewReader(program), Timeout: probeTimeout,
		})
		if err == nil && result.Code != 0 {
			err = errors.New(result.Stderr)
		}
		return 0, err
	}, searchPaths)
	return err == nil
}

// Archer returns the library that tells ThreadSanitizer about OpenMP's synchronization, or "".
func Archer(ctx context.Context, env proc.Env, clang Clang) string {
	for _, name := range []string{"libarcher.so", "libarcher.dylib"} {
		result, _ := proc.Run(ctx, proc.Command{Path: clang.CC, Args: []string{"-print-file-name=" + name}, Dir: "/", Env: env, Timeout: probeTimeout})
		// For a file that it lacks, clang prints the bare name.
		if path := strings.TrimSpace(result.Stdout); filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// Successful probes, by the driver's identity. Failures are tried again, so that installing
// a package takes effect in a server that is already running.
var versions, openMP sync.Map

func remember(known *sync.Map, driver string, probe func() (int, error), context ...string) (int, error) {
	info, err := os.Stat(driver)
	if err != nil {
		return 0, err
	}
	key := fmt.Sprint(driver, info.Size(), info.ModTime().UnixNano(), context)
	if value, ok := known.Load(key); ok {
		return value.(int), nil
	}
	value, err := probe()
	if err == nil {
		known.Store(key, value)
	}
	return value, err
}

// programsOnPath returns the first program of each name that matches.
func programsOnPath(env proc.Env, names *regexp.Regexp) []string {
	var paths []string
	seen := map[string]bool{}
	for _, dir := range env.PathDirs() {
		entries, _ := os.ReadDir(dir) // PATH often names folders that do not exist.
		for _, entry := range entries {
			if name := entry.Name(); names.MatchString(name) && !seen[name] {
				if path, err := env.LookPath(filepath.Join(dir, name)); err == nil {
					seen[name] = true
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
