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
	"slices"

	"golang.org/x/sys/cpu"

	"lathe/internal/base/proc"
	"lathe/internal/engine/team"
	"lathe/internal/workspace/wrapper"
)

//go:embed runtime/*.c runtime/*.h
var runtimeSources embed.FS

func (o Options) sources() embed.FS {
	if o.Checked {
		return team.Runtime
	}
	return runtimeSources
}

func runtimeFolder(o Options) (string, error) {
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, o.Clang.CC, o.Clang.Major, runtime.GOARCH, targetFlags()) // a hash cannot fail
	err := fs.WalkDir(o.sources(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := o.sources().ReadFile(path)
		digest.Write(text)
		return err
	})
	return filepath.Join(o.CacheDir, "runtime-"+hex.EncodeToString(digest.Sum(nil)[:8])), err
}

// targetFlags let the runtime replay its logs with wide vectors, where the processor has them.
// Unlike -mavx2, they are no error to a clang for another processor.
func targetFlags() []string {
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		return []string{"-Xclang", "-target-feature", "-Xclang", "+avx2", "-Xclang", "-target-feature", "-Xclang", "+bmi2"}
	}
	return nil
}

// buildRuntime compiles the runtime once for each clang. Sessions may race for it.
func buildRuntime(ctx context.Context, o Options) (files wrapper.Runtime, err error) {
	folder, err := runtimeFolder(o)
	if err != nil {
		return files, err
	}
	const object, library, sampler = "runtime.o", "liblathe-runtime.so", "sampler.o"
	nameFlag := "-Wl,-soname," + library
	if runtime.GOOS == "darwin" {
		nameFlag = "-Wl,-install_name,@rpath/" + library
	}
	if o.Sampled {
		return wrapper.Runtime{Sampler: filepath.Join(folder, sampler)},
			compileOnce(ctx, o, folder, []string{"-O2", "-fPIC", "-c", "runtime/sampler.c", "-o", sampler})
	}
	return wrapper.Runtime{Object: filepath.Join(folder, object), Library: filepath.Join(folder, library)},
		compileOnce(ctx, o, folder,
			append(targetFlags(), "-O2", "-fPIC", "-c", "runtime/runtime.c", "-o", object),
			[]string{"-shared", "-pthread", nameFlag, object, "-o", library})
}

// compileOnce runs clang with each list of arguments, whose last is the output, unless the folder has them all.
func compileOnce(ctx context.Context, o Options, folder string, commands ...[]string) (err error) {
	output := func(dir string, args []string) string { return filepath.Join(dir, args[len(args)-1]) }
	if !slices.ContainsFunc(commands, func(args []string) bool {
		_, err := os.Stat(output(folder, args))
		return err != nil
	}) {
		return nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(o.CacheDir, "building-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	if err := os.CopyFS(work, o.sources()); err != nil {
		return err
	}
	for _, args := range commands {
		result, err := proc.Run(ctx, proc.Command{Path: o.Clang.CC, Args: args, Dir: work, Env: o.Env})
		if err != nil {
			return err
		}
		if result.Code != 0 {
			return fmt.Errorf("%s cannot build lathe's runtime; are the C library's headers and a linker installed? %s",
				o.Clang.CC, result.Stderr)
		}
	}
	for _, args := range commands {
		err = errors.Join(err, os.Rename(output(work, args), output(folder, args)))
	}
	return err
}
