package wrapper

import (
	"path/filepath"
	"runtime"
	"slices"
)

// Runtime is the compiled runtime. A program gets the object and exports it, so that its
// shared libraries use that copy; theirs serves a host that lathe did not build.
// Sampler takes their place in a build that is only timed.
type Runtime struct{ Object, Library, Sampler string }

func (r Runtime) linkFlags(shared bool) []string {
	isELF := runtime.GOOS != "darwin"
	switch {
	case r.Sampler != "" && !shared:
		return []string{r.Sampler, "-pthread", "-lrt"}
	case r.Object == "":
		return nil
	}
	if !shared && isELF {
		return []string{r.Object, "-pthread", "-Wl,--export-dynamic-symbol=__lathe_*"}
	}
	flags := []string{r.Library, "-Xlinker", "-rpath", "-Xlinker", filepath.Dir(r.Library)}
	if isELF {
		// The runtime reads the library's function descriptors at exit, after any dlclose.
		flags = append(flags, "-Wl,-z,nodelete")
	}
	return flags
}

// addTo adds the runtime to the arguments of ld, for a link that some other driver began.
func (r Runtime) addTo(args []string) []string {
	libc := slices.Index(args, "-lc")
	switch {
	case slices.Contains(args, "-shared") && r.Library != "":
		return slices.Concat(args, []string{r.Library, "-rpath", filepath.Dir(r.Library), "-z", "nodelete"})
	case libc < 0 || slices.Contains(args, "-shared") || slices.Contains(args, "-r"):
		return args
	case r.Sampler != "":
		return slices.Insert(args, libc, r.Sampler, "-lpthread", "-lrt")
	default:
		return slices.Insert(args, libc, r.Object, "-lpthread", "--export-dynamic-symbol=__lathe_*")
	}
}
