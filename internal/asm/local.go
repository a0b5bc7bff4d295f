package asm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

const (
	localTimeout = 2 * time.Minute
	maxAssembly  = 64 << 20

	assemblyFile = "output.s"
	// remarksFile is for gcc, whose remarks would crowd its errors out of the kept output.
	remarksFile = "remarks.txt"
	intelSyntax = "--x86-asm-syntax=intel"
)

// rustListing is what a listing needs of rustc. Without link-dead-code, small public functions are left for their callers' crates to emit.
var rustListing = []string{"-Cdebuginfo=1", "-Ccodegen-units=1", "-Clink-dead-code"}

// compilerSlots keeps a burst of calls from starting more compilers than the machine can feed.
var compilerSlots = make(chan struct{}, max(2, runtime.NumCPU()))

// compileLocally uses the named driver, or chooses one if the name is empty.
func (c Caller) compileLocally(ctx context.Context, j job, name string) (result compilation, err error) {
	if name == "" {
		if name, err = defaultDriver(c.Env, j); err != nil {
			return result, err
		}
	}
	j.msvc = j.msvc || strings.Contains(name, "clang-cl")
	driver := strings.Replace(name, "clang-cl", "clang", 1)
	if (driver == "clang" || driver == "clang++") && !onPath(c.Env, driver) {
		driver = cmp.Or(newestClang(c.Env), driver) // Debian's packages have only clang-N.
	}
	compiler, err := probe(ctx, c.Env, driver)
	if err != nil {
		return result, err
	}
	if (compiler.family == rustc) != (j.language == rust) {
		return result, fmt.Errorf("%s does not compile %s: set language, or leave compiler out", name, j.language)
	}
	options, err := parseOptions(j.options, j.dialect(), c.Dir)
	if err != nil {
		return result, err
	}
	if !j.msvc {
		return c.run(ctx, compiler, j, options)
	}

	why := compiler.name + " has no cl mode"
	if j.executes {
		why = "it runs on this machine"
	} else if compiler.family == clang {
		result, err = c.run(ctx, compiler, j, options)
		if err != nil || !result.failed || !slices.ContainsFunc(result.diagnostics, func(d string) bool { return strings.Contains(d, "' file not found") }) {
			return result, err
		}
		why = "clang's cl mode lacks a header here, as it has none of Microsoft's"
	}
	options, dropped := translateMSVC(options)
	j.msvc = false
	result, err = c.run(ctx, compiler, j, options)
	result.notes = append(result.notes, "This is not Windows code, because "+why+".")
	if len(dropped) > 0 {
		result.notes = append(result.notes, "Left out for want of an equivalent: "+joinOptions(dropped))
	}
	return result, err
}

// run compiles in a folder of its own, which takes whatever else the options make a compiler write.
func (c Caller) run(ctx context.Context, compiler installed, j job, options []option) (compilation, error) {
	select {
	case compilerSlots <- struct{}{}:
		defer func() { <-compilerSlots }()
	case <-ctx.Done():
		return compilation{}, ctx.Err()
	}
	parent := c.Env.Get("TMPDIR")
	if !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	scratch, err := os.MkdirTemp(parent, "lathe-asm-")
	if err != nil {
		return compilation{}, fmt.Errorf("making a folder to compile in (TMPDIR chooses where): %w", err)
	}
	defer os.RemoveAll(scratch)

	input, paths := j.path, buildlog.Paths{Dir: c.Dir, Root: filepath.Dir(j.path)}
	if j.path == "" {
		input, paths = j.name, buildlog.Paths{}
		if err := os.WriteFile(filepath.Join(scratch, input), []byte(j.text), 0o600); err != nil {
			return compilation{}, err
		}
	}
	inherited := j.build.options
	if j.msvc {
		inherited = slices.DeleteFunc(slices.Clone(inherited), func(o option) bool { return !hasPrefix(o[0], "-D", "-U", "-I") })
	}
	options = slices.Concat(inherited, options)
	arguments := compiler.arguments
	if j.executes {
		arguments = compiler.linkArguments
	}
	ran, err := proc.Run(ctx, proc.Command{
		Path: compiler.path, Args: arguments(j, slices.Concat(options...), input),
		Dir: scratch, Env: c.Env.With("LC_ALL", "C").With("TMPDIR", scratch), Timeout: localTimeout,
	})
	if err != nil {
		return compilation{}, err
	}

	result := compilation{compiler: compiler.describe(j, options), failed: ran.Code != 0, notes: j.build.notes(c.Env, compiler)}
	own := func(file string) string {
		if file = filepath.Clean(file); file == input || j.path == "" && filepath.Base(file) == input {
			return ""
		}
		return filepath.Base(file)
	}
	remarks, _ := readFile(filepath.Join(scratch, remarksFile), maxAssembly) // Only gcc writes it, and only when asked.
	result.readOutput(ran.Stdout+ran.Stderr+string(remarks), j.language, paths, own)
	if ran.Code > 1 {
		result.notes = append(result.notes, "The compiler "+ran.Ending()+".")
	}
	if result.failed {
		return result, nil
	} else if j.executes {
		result.ran, err = c.execute(ctx, scratch, j.stdin)
		return result, err
	}
	raw, err := readFile(filepath.Join(scratch, assemblyFile), maxAssembly)
	if errors.Is(err, os.ErrNotExist) {
		return result, fmt.Errorf("%v wrote no assembly: leave out any option that stops it early, such as -fsyntax-only", compiler)
	} else if err != nil {
		return result, fmt.Errorf("%w: compile less code", err)
	}
	result.lines = clean(string(raw), own)
	return result, nil
}

// arguments puts what the user may override before their options, and what the listing needs after.
func (i installed) arguments(j job, options []string, input string) []string {
	var before, after []string
	unless := func(clue string, defaults ...string) {
		if !slices.ContainsFunc(options, func(word string) bool { return strings.Contains(word, clue) }) {
			before = append(before, defaults...)
		}
	}
	var remarks []string
	switch {
	case i.family == rustc:
		unless("--edition", "--edition=2021")
		unless("--crate-type", "--crate-type=rlib")
		unless("asm-syntax", "-Cllvm-args="+intelSyntax)
		after = append([]string{"--emit=asm=" + assemblyFile, "--color=never"}, rustListing...)
		remarks = []string{rustRemarks}
	case j.msvc:
		// The service gives MSVC the same /EHsc, /utf-8 and /MD.
		before = []string{"--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/EHsc", "/utf-8", "/MD", map[language]string{cxx: "/TP", plainC: "/TC"}[j.language]}
		after = []string{"/clang:-S", "/clang:-o" + assemblyFile, "/clang:-fno-verbose-asm", "/Z7", "-gline-tables-only", "-fno-color-diagnostics", "-Wno-unused-command-line-argument"}
		remarks = clangRemarks("/clang:")
	case i.family == clang:
		before = []string{"-x", string(j.language)}
		unless("-masm=", "-mllvm", intelSyntax)
		after = []string{"-S", "-o", assemblyFile, "-gline-tables-only", "-fno-lto", "-fno-verbose-asm", "-fno-color-diagnostics", "-fno-crash-diagnostics"}
		remarks = clangRemarks("")
	default:
		before = []string{"-x", string(j.language)}
		if i.isX86() {
			before = append(before, "-masm=intel")
		}
		after = []string{"-S", "-o", assemblyFile, "-g1", "-fno-lto", "-fno-verbose-asm", "-fdiagnostics-color=never"}
		remarks = []string{"-fopt-info-vec-optimized-missed=" + remarksFile}
	}
	if j.remarks {
		after = append(after, remarks...)
	}
	if j.msvc {
		after = append(after, "--") // A path such as /Users/a.c would be an option.
	}
	return slices.Concat(before, options, after, []string{input})
}

// describe leaves out the include folders, macros and warnings of a project, which can fill a screen.
func (i installed) describe(j job, options []option) string {
	mode := ""
	if j.msvc {
		mode = " in cl mode"
	}
	if len(j.build.options) > 0 {
		options = slices.DeleteFunc(slices.Clone(options), func(o option) bool {
			return hasPrefix(o[0], "-D", "-U", "-I", "-i", "-W") && slices.ContainsFunc(j.build.options, func(own option) bool { return slices.Equal(o, own) })
		})
	}
	return i.String() + mode + withOptions(joinOptions(options))
}
