package instrument

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"lathe/internal/proc"
)

//go:embed runtime/*.c runtime/*.h
var runtimeSources embed.FS

// runtimeFiles is the compiled runtime. A program gets the object and exports it, so that its
// shared libraries use that copy; theirs serves a host that lathe did not build.
type runtimeFiles struct{ Object, Library string }

func (r runtimeFiles) linkFlags(shared bool) []string {
	isELF := runtime.GOOS != "darwin"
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

func runtimeFolder(o Options) (string, error) {
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, o.Clang.CC, o.Clang.Major, runtime.GOARCH) // a hash cannot fail
	err := fs.WalkDir(runtimeSources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := runtimeSources.ReadFile(path)
		digest.Write(text)
		return err
	})
	return filepath.Join(o.CacheDir, "runtime-"+hex.EncodeToString(digest.Sum(nil)[:8])), err
}

// buildRuntime compiles the runtime once for each clang. Sessions may race for it.
func buildRuntime(ctx context.Context, o Options) (files runtimeFiles, err error) {
	folder, err := runtimeFolder(o)
	if err != nil {
		return files, err
	}
	files = runtimeFiles{filepath.Join(folder, "runtime.o"), filepath.Join(folder, "liblathe-runtime.so")}
	if files.exist() {
		return files, nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return files, err
	}
	work, err := os.MkdirTemp(o.CacheDir, "building-")
	if err != nil {
		return files, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	if err := os.CopyFS(work, runtimeSources); err != nil {
		return files, err
	}
	object, library := filepath.Base(files.Object), filepath.Base(files.Library)
	nameFlag := "-Wl,-soname," + library
	if runtime.GOOS == "darwin" {
		nameFlag = "-Wl,-install_name,@rpath/" + library
	}
	for _, args := range [][]string{
		{"-O2", "-fPIC", "-c", "runtime/runtime.c", "-o", object},
		{"-shared", "-pthread", nameFlag, object, "-o", library},
	} {
		result, err := proc.Run(ctx, proc.Command{Path: o.Clang.CC, Args: args, Dir: work, Env: o.Env})
		if err != nil {
			return files, err
		}
		if result.Code != 0 {
			return files, fmt.Errorf("%s cannot build lathe's runtime; are the C library's headers and a linker installed? %s",
				o.Clang.CC, result.Stderr)
		}
	}
	return files, errors.Join(os.Rename(filepath.Join(work, object), files.Object),
		os.Rename(filepath.Join(work, library), files.Library))
}

func (r runtimeFiles) exist() bool {
	_, objectErr := os.Stat(r.Object)
	_, libraryErr := os.Stat(r.Library)
	return objectErr == nil && libraryErr == nil
}
