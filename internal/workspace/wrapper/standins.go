package wrapper

import (
	"fmt"
	"os"
	"path/filepath"

	"lathe/internal/base/bytejson"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/toolchain"
)

// mode is what a wrapper adds to a build.
type mode uint8

const (
	withHooks mode = iota
	withSampler
	withOpenMP
	withRaceCheck
)

// linkerName is the program through which other drivers, such as gfortran, link.
const linkerName = "ld"

// cachingLaunchers would serve an object without the wrapper, or run the wrapper somewhere else.
var cachingLaunchers = []string{"ccache", "sccache", "distcc", "icecc"}

// wrapperSettings is what a build tells its wrappers.
type wrapperSettings struct {
	Hooks   Hooks
	Checked bool
	Mode    mode
	// Clang replaces every compiler. Only withOpenMP may it be empty, and OnlyGCC then has gcc replace them.
	Clang   toolchain.Clang
	OnlyGCC bool
	// GCC and GXX compile what clang cannot. They are empty if they are not installed.
	GCC, GXX string
	// Root is the project's copy, Dir the folder of the wrappers, and Cache that of compiled units.
	Root, Dir, Cache string
	Runtime          Runtime
}

// install writes the launcher, and a stand-in for each of programs, which maps names to paths.
func (s wrapperSettings) install(executable string, env proc.Env, programs map[string]string) error {
	s.GCC, s.GXX = toolchain.FindGCC(env)
	encoded, err := bytejson.Marshal(s)
	if err != nil {
		return err
	}
	file := filepath.Join(s.Dir, "wrapper.json")
	if err := os.WriteFile(file, encoded, 0o600); err != nil {
		return err
	}
	scripts := map[string]string{
		toolchain.LauncherFile: fmt.Sprintf(`exec %s %s %s "$@"`, proc.Quote(executable), Command, proc.Quote(file)),
	}
	for _, name := range cachingLaunchers {
		if path, err := env.LookPath(name); err == nil {
			scripts["bin/"+name] = fmt.Sprintf("case ${1:--} in -*) exec %s \"$@\" ;; esac\nexec \"$@\"", proc.Quote(path))
		}
	}
	for name, body := range scripts {
		if err := toolchain.WriteScript(filepath.Join(s.Dir, name), body); err != nil {
			return err
		}
	}
	for name, path := range programs {
		if err := toolchain.WriteStandIn(filepath.Join(s.Dir, "bin", name), s.Dir, path); err != nil {
			return err
		}
	}
	return nil
}

func withStandIns(env proc.Env, dir string) proc.Env {
	return env.With("PATH", filepath.Join(dir, "bin")+string(os.PathListSeparator)+env.Get("PATH")).With("CCACHE_DISABLE", "1")
}

// OpenMP describes a build whose compilers add -fopenmp.
type OpenMP struct {
	// Compilers maps the names that the build may call to their programs.
	Compilers map[string]string
	// Cache is a folder through which a project's copies share the objects of equal sources.
	Cache string
	// Clang, if set, replaces every compiler, and RaceCheck adds ThreadSanitizer to it.
	Clang     toolchain.Clang
	RaceCheck bool
	// OnlyGCC has gcc and g++ replace every compiler.
	OnlyGCC bool
}

// ClangOpenMP is the build in which one clang stands in for every compiler.
func ClangOpenMP(env proc.Env, clang toolchain.Clang) OpenMP {
	compilers := toolchain.Compilers(env)
	compilers["clang"], compilers["clang++"] = clang.CC, clang.CXX
	return OpenMP{Compilers: compilers, Clang: clang}
}

// Env returns a scratch copy's environment for such a build.
// The stand-ins go into dir, the copy's spare folder.
func (o OpenMP) Env(env proc.Env, dir string) (proc.Env, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	settings := wrapperSettings{Mode: withOpenMP, Clang: o.Clang, OnlyGCC: o.OnlyGCC, Root: env.Get("DP_PROJECT_ROOT_DIR"), Dir: dir, Cache: o.Cache}
	if o.RaceCheck {
		settings.Mode = withRaceCheck
	}
	return withStandIns(env, dir), settings.install(executable, env, o.Compilers)
}
