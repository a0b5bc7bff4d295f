// Package wrapper stands in for the compilers of a user's build, and adds to it what lathe needs:
// hooks, a sampler, OpenMP or a race check.
package wrapper

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"lathe/internal/base/bytejson"
	"lathe/internal/workspace/toolchain"
)

// Command is the hidden first argument that makes lathe act as a compiler.
const Command = "__cc"

// maxCommandLine is the length past which arguments go into a response file.
const maxCommandLine = 64 << 10

var (
	// samplingFlags give line tables, and every caller's frame.
	samplingFlags = []string{"-g1", "-gcolumn-info", "-fno-optimize-sibling-calls", "-fasynchronous-unwind-tables"}
	// raceCheckFlags ask for DWARF 4, which addr2line reads where LLVM's symbolizer is missing.
	raceCheckFlags = []string{"-fopenmp", "-fsanitize=thread", "-gdwarf-4", "-g1"}
	// probeFlags leave a probe the warnings that it may be testing for, but not those about gcc's flags.
	probeFlags = []string{"-Wno-unused-command-line-argument", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"}
)

// wrapper stands in for the compiler. It is a process of the user's build, so unlike the
// rest of lathe it uses its own environment, directory, streams and process group.
type wrapper struct {
	wrapperSettings
	command
	rewrite Rewriter
	isCXX   bool
	// driver does the work. gcc, which may be empty, compiles what it cannot, with the flags in given.
	driver, gcc string
	given       command
	scratch     string
	// swapped is set once gcc has compiled a source in the driver's place.
	swapped atomic.Bool
}

// Rewriter returns a unit's IR with hooks, and sets the unit's Files to those under root.
type Rewriter func(ir string, unit *Unit, root string, hooks Hooks) (string, error)

// Hooks are the choices that a Rewriter has.
type Hooks struct {
	// HooksOnly gives every access a hook that always works. MayPause adds plain copies of the code, which run while recording is paused.
	HooksOnly, MayPause bool
}

// RunIfCalled returns unless this process was started as a compiler. Then it compiles and links as the build asks, and exits.
// After Command come a settings file, the program that the build called, and that program's arguments.
func RunIfCalled(rewrite Rewriter) {
	if len(os.Args) > 1 && os.Args[1] == Command {
		os.Exit(exitStatus(run(os.Args[2:], rewrite)))
	}
}

func exitStatus(err error) int {
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() > 0 {
		return exit.ExitCode()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lathe: error:", err)
		return 1
	}
	return 0
}

func run(args []string, rewrite Rewriter) (err error) {
	if len(args) < 2 {
		return errors.New("the compiler wrapper is only for lathe's own use")
	}
	called := args[1]
	w := &wrapper{rewrite: rewrite, driver: called, isCXX: strings.Contains(filepath.Base(called), "++")}
	settings, err := os.ReadFile(args[0])
	if err == nil {
		err = bytejson.Unmarshal(settings, &w.wrapperSettings)
	}
	if err != nil {
		return err
	}
	words, err := expandResponseFiles(args[2:])
	if err != nil {
		return err
	}
	// A compiler that calls another, as ccache's links do, must not come back here.
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return dir == filepath.Join(w.Dir, "bin") })
	if err := os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator))); err != nil {
		return err
	}
	if w.scratch, err = os.MkdirTemp(w.Dir, "objects-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(w.scratch)) }()
	if filepath.Base(called) == linkerName {
		return w.pass(w.Runtime.addTo(words))
	}
	return w.standIn(words)
}

func (w *wrapper) standIn(words []string) error {
	w.command, w.given = parseCommand(slices.Clone(words), w.isCXX), parseCommand(words, w.isCXX)
	if err := w.checkCommandReach(); err != nil {
		return err
	}
	clang := w.Clang.CC
	if w.gcc = w.GCC; w.isCXX {
		clang, w.gcc = w.Clang.CXX, w.GXX
	}
	if clang != "" {
		w.driver = clang
	} else if w.OnlyGCC {
		// As for clang, warnings that the author's compiler never gave must not stop the build.
		w.driver, words = cmp.Or(w.gcc, "g++"), append(words, "-w")
	}
	if err := w.noteSources(); err != nil {
		return err
	}
	if w.Mode == withOpenMP && !toolchain.IsClang(w.driver) {
		return w.passWithOpenMP(words)
	}
	if w.precompiles() {
		return w.forwardHeaders()
	}
	w.dropGCCFlags()
	sources := w.words(sourceInput)
	switch {
	case !slices.ContainsFunc(w.arguments, func(a argument) bool { return !a.isFlag() }) && !w.has("-l"):
		return w.pass(w.line())
	case w.plain || w.compileOnly && (len(sources) == 0 || len(sources) > 1 && w.output != ""):
		return w.pass(slices.Concat(w.line(), w.modeFlags(&w.command), probeFlags))
	default:
		return w.build()
	}
}

// modeFlags returns the flags that the mode adds to a command, and those of its own that only hooks cannot stand.
func (w *wrapper) modeFlags(c *command) []string {
	switch w.Mode {
	case withOpenMP:
		return append(c.words(droppedFlag), "-fopenmp")
	case withRaceCheck:
		return raceCheckFlags
	case withSampler:
		return samplingFlags
	default:
		if w.Checked {
			return []string{"-fopenmp"}
		}
		return nil
	}
}

func (w *wrapper) process(program string, args []string) *exec.Cmd {
	if len(strings.Join(args, " ")) > maxCommandLine {
		if file, err := os.CreateTemp(w.scratch, "arguments-"); err == nil {
			if _, err = file.WriteString(joinResponse(args)); errors.Join(err, file.Close()) == nil {
				args = []string{"@" + file.Name()}
			}
		}
	}
	return exec.Command(program, args...)
}

func (w *wrapper) run(program string, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := w.process(program, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	return cmd.Run()
}

// pass runs the driver on the wrapper's own streams.
func (w *wrapper) pass(args []string) error {
	return w.run(w.driver, args, os.Stdin, os.Stdout, os.Stderr)
}

// build compiles each source to an object, then lets the driver do the rest.
func (w *wrapper) build() error {
	var compilers errgroup.Group
	compilers.SetLimit(runtime.NumCPU())
	var rest []string
	hasOtherInputs := false
	for i, a := range w.arguments {
		switch {
		case a.role == sourceInput:
			object := w.objectFor(a.words[0])
			if !w.compileOnly {
				object = filepath.Join(w.scratch, strconv.Itoa(i)+".o")
				rest = append(rest, object)
			}
			compilers.Go(func() error { return w.compile(a, object) })
		case a.words[0] == "-s" && w.Mode == withSampler:
		case a.role == compileFlag, a.role == linkInput:
			rest = append(rest, a.spelled()...)
		}
		hasOtherInputs = hasOtherInputs || a.role == linkInput && !a.isFlag()
	}
	if err := compilers.Wait(); err != nil || w.compileOnly && !hasOtherInputs {
		return err
	}
	if w.compileOnly {
		rest = append(rest, "-c")
	} else if !w.hasWord("-r") {
		rest = append(rest, w.Runtime.linkFlags(w.linksLibrary())...)
	}
	if w.output != "" {
		rest = append(rest, "-o", w.output)
	}
	return w.pass(slices.Concat(rest, w.modeFlags(&w.command), toolchain.LenientFlags))
}
