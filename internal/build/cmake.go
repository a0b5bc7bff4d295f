package build

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	sourceKey    = "CMAKE_HOME_DIRECTORY:INTERNAL="
	generatorKey = "CMAKE_GENERATOR:INTERNAL="
)

// cmakeProject is a source folder and its build folder, which need not exist yet.
type cmakeProject struct{ source, binary string }

// findCMake takes dir as a build folder or as a source folder. For the latter it prefers
// a build folder that is already configured, since that has the user's options.
func findCMake(dir string) (cmakeProject, bool) {
	if !isFile(filepath.Join(dir, "CMakeLists.txt")) {
		source := cacheValue(dir, sourceKey)
		return cmakeProject{source, dir}, source != ""
	}
	for _, pattern := range []string{"build", ".", "*", "build/*", "out/build/*"} {
		caches, _ := fs.Glob(os.DirFS(dir), filepath.Join(pattern, "CMakeCache.txt")) // The patterns are valid.
		for _, cache := range caches {
			binary := filepath.Join(dir, filepath.Dir(cache))
			if source, err := filepath.EvalSymlinks(cacheValue(binary, sourceKey)); err == nil && source == dir {
				return cmakeProject{dir, binary}, true
			}
		}
	}
	binary := filepath.Join(dir, "build")
	if entries, err := os.ReadDir(binary); len(entries) > 0 || err != nil && !os.IsNotExist(err) {
		binary += "-lathe" // The name is taken by something else.
	}
	return cmakeProject{dir, binary}, true
}

func cacheValue(binary, key string) string {
	cache, _ := os.ReadFile(filepath.Join(binary, "CMakeCache.txt")) // No cache, no value.
	for line := range strings.Lines(string(cache)) {
		if value, found := strings.CutPrefix(line, key); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// plan gives -D arguments to the configure step, and the others to the last one.
func (p cmakeProject) plan(r Request) []step {
	var definitions, others []string
	for i := 0; i < len(r.Args); i++ {
		arg := r.Args[i]
		if arg == "-D" && i+1 < len(r.Args) && strings.Contains(r.Args[i+1], "=") {
			i++
			arg += r.Args[i]
		}
		if strings.HasPrefix(arg, "-D") && strings.Contains(arg, "=") {
			definitions = append(definitions, arg)
		} else {
			others = append(others, arg)
		}
	}
	source, _ := filepath.Rel(r.Dir, p.source) // All three are absolute.
	binary, _ := filepath.Rel(r.Dir, p.binary)
	if strings.HasPrefix(binary, "-") {
		binary = "./" + binary
	}
	configure := append([]string{"-S", source, "-B", binary}, definitions...)
	generator := cacheValue(p.binary, generatorKey)
	if generator == "" {
		generator = r.Env.Get("CMAKE_GENERATOR")
	}
	if _, err := r.Env.LookPath("ninja"); generator == "" && err == nil {
		generator, configure = "Ninja", append(configure, "-G", "Ninja")
	}
	var steps []step
	if len(definitions) > 0 || !isFile(filepath.Join(p.binary, "build.ninja")) && !isFile(filepath.Join(p.binary, "Makefile")) {
		steps = append(steps, r.step("cmake", configure...))
	}

	build := r.step("cmake", "--build", binary, "--parallel", jobs(r.Env))
	if !r.Tests {
		build.Args = append(build.Args, others...)
	} else if generator == "Ninja Multi-Config" || generator == "Xcode" {
		// ctest runs nothing without a configuration, and it must be the one that was built.
		at := slices.IndexFunc(others, func(arg string) bool { return arg == "-C" || arg == "--build-config" })
		if at < 0 || at+1 == len(others) {
			first, _, _ := strings.Cut(cacheValue(p.binary, "CMAKE_CONFIGURATION_TYPES:STRING="), ";")
			at, others = 0, append([]string{"-C", cmp.Or(first, "Debug")}, others...)
		}
		build.Args = append(build.Args, "--config", others[at+1])
	}
	if !slices.Contains(build.Args, "--") {
		build.Args = append(build.Args, "--")
	}
	if strings.HasPrefix(generator, "Ninja") {
		build.Args = append(build.Args, keepGoing("ninja")...)
	} else if generator == "" || generator == "Unix Makefiles" {
		build.Args = append(build.Args, keepGoing("make")...)
		// Keeps the lines of parallel compilers apart. A make too old for the option ignores the variable.
		build.Env = build.Env.With("GNUMAKEFLAGS", strings.TrimSpace("--output-sync=target "+r.Env.Get("GNUMAKEFLAGS")))
	}
	steps = append(steps, build)

	if r.Tests {
		// Only --verbose shows what passing tests print: their cases, and UndefinedBehaviorSanitizer's findings.
		test := r.step("ctest", append([]string{"--verbose"}, others...)...)
		test.Dir, test.Env = p.binary, test.Env.With("PWD", p.binary).Without("CTEST_OUTPUT_ON_FAILURE")
		steps = append(steps, test)
	}
	for i := range steps {
		steps[i].paths.Root, steps[i].paths.Bases = p.source, []string{p.source, p.binary}
	}
	return steps
}
