package wrapper

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
)

var (
	// preprocessorFlags are those of the front end that change what the preprocessor yields.
	preprocessorFlags = append([]string{"-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0", "-o", "-"}, toolchain.LenientFlags...)
	// frontEndFlags give IR that still follows the source, has lifetime markers, and optimizes well later.
	frontEndFlags = []string{
		"-g", "-gcolumn-info", "-fstandalone-debug", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-S", "-emit-llvm",
	}
	probePath   = regexp.MustCompile(`/CMakeFiles/(CMake|Check|Find|[\d.]+/CompilerId)|/Modules/(CMake|Check|Test)|/meson-private/|/conftest\.\w+$`)
	errAssembly = errors.New("it is assembly")
)

// input returns the arguments that compile one source of a command.
func (c *command) input(source argument) []string {
	return slices.Concat(c.words(compileFlag), c.dependencyFlags(c.objectFor(source.words[0])), []string{"-x", source.language, source.words[0]})
}

// compile makes an object with hooks or, failing that or in another mode, a plain one.
func (w *wrapper) compile(source argument, object string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	unit := &Unit{Source: source.words[0], Dir: dir, CXX: source.language == "c++", Checked: w.Checked, Flags: w.words(compileFlag)}
	if !filepath.IsAbs(unit.Source) {
		unit.Source = filepath.Join(dir, unit.Source)
	}
	// CMake, Meson and autoconf make sources up to try the compiler.
	if probePath.MatchString(unit.Source) {
		return w.pass(slices.Concat(w.input(source), w.modeFlags(&w.command), probeFlags, []string{"-c", "-o", object}))
	}
	if w.Mode != withHooks {
		return w.reuseOr(&w.command, source, object, func() error {
			_, err := w.compilePlainly(source, object)
			return err
		})
	}
	failure := errAssembly
	if !source.isAssembly() {
		seen := sync.OnceValue(func() preprocessed { return w.preprocess(source) })
		failure = w.compileOrReuse(unit, source, seen, object)
		if err := w.checkReach("read", seen().included...); err != nil || failure == nil {
			return err
		}
	}
	compiler, err := w.compilePlainly(source, object)
	if err != nil {
		return err
	}
	unit.ID, unit.Failure = unitID(unit, ""), strings.ReplaceAll(failure.Error(), w.Root+"/", "")
	read := []string{unit.Source}
	if !source.isAssembly() {
		var text bytes.Buffer
		if err := w.run(compiler[0], append(compiler[1:], "-E"), nil, &text, os.Stderr); err != nil {
			return err
		}
		read = append(read, readPreprocessed(text.Bytes(), nil).files...)
		unit.SetFiles(read, w.Root)
	}
	unit.Read = w.inCopy(read)
	return unit.Save(filepath.Join(w.Dir, "units"), "")
}

// compilePlainly tries clang and then gcc, which has extensions of its own, and returns the command that
// worked, without its output. If neither does, the user sees clang's messages.
func (w *wrapper) compilePlainly(source argument, object string) ([]string, error) {
	var messages bytes.Buffer
	output := []string{"-c", "-o", object}
	args := slices.Concat(w.input(source), w.modeFlags(&w.command), toolchain.LenientFlags)
	// A measured build reports its warnings, unless they would stop it.
	strict := slices.DeleteFunc(slices.Clone(args), func(flag string) bool { return (flag == "-w" || flag == "-Wno-everything") && !w.has(flag) })
	if w.Mode == withOpenMP && w.run(w.driver, slices.Concat(strict, probeFlags, output), nil, nil, &messages) == nil {
		_, err := messages.WriteTo(os.Stderr)
		return append([]string{w.driver}, args...), err
	}
	messages.Reset()
	err := w.run(w.driver, slices.Concat(args, output), nil, os.Stdout, &messages)
	if err != nil && w.gcc != "" {
		// gcc's intermediate code for -flto would mean nothing to clang's link.
		args := slices.Concat(w.given.input(source), w.modeFlags(&w.given), []string{"-w", "-fno-lto"})
		if w.run(w.gcc, slices.Concat(args, output), nil, nil, nil) == nil {
			return append([]string{w.gcc}, args...), w.noteSwap(source, messages.String())
		}
	}
	_, _ = messages.WriteTo(os.Stderr) // There is nowhere else to say it.
	return append([]string{w.driver}, args...), err
}

func (w *wrapper) frontEnd(source argument) []string {
	return slices.Concat([]string{"-isystem", filepath.Join(w.Dir, "include")}, w.words(compileFlag),
		[]string{"-x", source.language, source.words[0]}, preprocessorFlags, w.modeFlags(&w.command))
}

// preprocess also writes the dependency file, which a unit from the cache would otherwise lack.
func (w *wrapper) preprocess(source argument) preprocessed {
	var text, account bytes.Buffer
	args := slices.Concat(w.frontEnd(source), w.dependencyFlags(w.objectFor(source.words[0])), []string{"-E", "-v"})
	if w.run(w.driver, args, nil, &text, &account) != nil {
		return preprocessed{opaque: true}
	}
	return readPreprocessed(text.Bytes(), account.Bytes())
}

// compileOrReuse waits for the preprocessor before it compiles only if the cache may have the unit.
func (w *wrapper) compileOrReuse(unit *Unit, source argument, seen func() preprocessed, object string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	started := time.Now()
	key := sync.OnceValue(func() string { return seen().key(unit, fmt.Sprint(w.Root, w.Hooks), self, w.driver) })
	go key()
	var compiled *compiledUnit
	if noteSource(w.Cache, unit.Source) {
		compiled = loadUnit(w.Cache, key())
	}
	if compiled == nil {
		if compiled, err = w.compileWithHooks(*unit, source, w.serialFlags(seen)); err != nil {
			return err
		}
		if key() != "" && !seen().editedSince(started) {
			compiled.store(w.Cache, key())
		}
	}
	if err := os.WriteFile(object, compiled.Object, 0o666); err != nil {
		return err
	}
	compiled.Unit.Read = w.inCopy(append([]string{unit.Source}, seen().included...))
	return compiled.Unit.Save(filepath.Join(w.Dir, "units"), compiled.IR)
}

// serialFlags have a unit profiled without its directives if these only share loops out. Its loops then stay
// in their functions, where they can be judged, and its other code stays as with OpenMP.
func (w *wrapper) serialFlags(seen func() preprocessed) []string {
	if w.Checked || !w.has("-fopenmp") || !seen().sharesOnlyLoops {
		return nil
	}
	// For a version after 4.5, omp.h itself needs the directives.
	return []string{"-fno-openmp", "-D_OPENMP=201511"}
}

func (w *wrapper) compileWithHooks(unit Unit, source argument, flags []string) (_ *compiledUnit, err error) {
	// Code that trips the rewriter up can still be compiled plainly.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("lathe failed on it: %v", cause)
		}
	}()
	var text strings.Builder
	var object, messages bytes.Buffer
	failed := func(err error) error {
		if line := toolchain.Complaint(messages.String()); line != "" {
			return errors.New(line)
		}
		return fmt.Errorf("clang failed: %w", err)
	}
	if err := w.run(w.driver, slices.Concat(w.frontEnd(source), flags, frontEndFlags), nil, &text, &messages); err != nil {
		return nil, failed(err)
	}
	unit.ID = unitID(&unit, text.String())
	hooked, err := w.rewrite(text.String(), &unit, w.Root, w.Hooks)
	if err != nil {
		return nil, err
	}
	backEnd := append(w.codeFlags(), "-O2", "-w", "-Qunused-arguments", "-c", "-o", "-", "-x", "ir", "-")
	if !w.Hooks.MayPause {
		// Only plain copies of the code gain enough from these to pay for their time.
		backEnd = append(backEnd, "-fno-unroll-loops", "-fno-slp-vectorize")
	}
	if err := w.run(w.driver, backEnd, strings.NewReader(hooked), &object, &messages); err != nil {
		return nil, failed(err)
	}
	return &compiledUnit{unit, text.String(), object.Bytes()}, nil
}

func unitID(unit *Unit, irText string) string {
	sum := sha256.Sum256([]byte(unit.Source + "\x00" + irText))
	return hex.EncodeToString(sum[:8])
}

// inCopy picks the files of the project and of the folders copied beside it, and names them from the root.
func (w *wrapper) inCopy(all []string) (files []string) {
	prefix := scratch.Prefix(w.Dir) + "/"
	for _, file := range all {
		if path, err := filepath.Abs(file); err == nil && strings.HasPrefix(path, prefix) {
			relative, _ := filepath.Rel(w.Root, path) // Both are absolute.
			files = append(files, relative)
		}
	}
	return files
}
