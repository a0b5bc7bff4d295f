package instrument

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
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

	"golang.org/x/sync/errgroup"

	"lathe/internal/ir"
	"lathe/internal/profile"
)

// WrapperCommand is the hidden first argument that makes lathe act as a compiler.
const WrapperCommand = "__cc"

// wrapperSettings is what a session tells its wrappers.
type wrapperSettings struct {
	CC, CXX, Root, Units, Headers string
	Runtime                       runtimeFiles
}

// frontEndFlags give IR that still follows the source, has lifetime markers, and optimizes well later.
var frontEndFlags = []string{
	"-O2", "-g", "-gcolumn-info", "-fstandalone-debug", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names",
	"-U_FORTIFY_SOURCE", "-w", "-Qunused-arguments", "-S", "-emit-llvm", "-o", "-",
}

// wrapper stands in for the compiler. It is a process of the user's build, so unlike the
// rest of lathe it uses its own environment, directory, streams and process group.
type wrapper struct {
	wrapperSettings
	command
	driver  string
	scratch string
}

// RunWrapper compiles and links as clang would, with hooks, and returns the exit status.
// Its arguments are a settings file, "c" or "c++", and the compiler's arguments.
func RunWrapper(args []string) int {
	err := runWrapper(args)
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() > 0 {
		return exit.ExitCode()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lathe's compiler wrapper:", err)
		return 1
	}
	return 0
}

func runWrapper(args []string) (err error) {
	if len(args) < 2 {
		return errors.New("it is only for lathe's own use")
	}
	isCXX := args[1] == "c++"
	w := &wrapper{command: parseCommand(args[2:], isCXX)}
	settings, err := os.ReadFile(args[0])
	if err == nil {
		err = json.Unmarshal(settings, &w.wrapperSettings)
	}
	if err != nil {
		return err
	}
	if w.driver = w.CC; isCXX {
		w.driver = w.CXX
	}
	if w.Runtime.Sampler != "" {
		return w.run(w.forSampling(args[2:]), os.Stdin, os.Stdout, os.Stderr)
	}
	sources := w.words(sourceInput)
	if w.plain || w.compileOnly && (len(sources) == 0 || len(sources) > 1 && w.output != "") {
		return w.run(args[2:], os.Stdin, os.Stdout, os.Stderr)
	}
	if w.scratch, err = os.MkdirTemp(w.Units, "objects-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(w.scratch)) }()
	return w.build()
}

func (w *wrapper) run(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := exec.Command(w.driver, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	return cmd.Run()
}

// forSampling adds what a sampled build needs: line tables, and every caller's frame.
func (w *wrapper) forSampling(args []string) []string {
	if w.plain {
		return args
	}
	args = append(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-s" || hasAnyPrefix(arg, debugInfoPrefixes) }),
		"-gline-tables-only", "-gcolumn-info", "-fno-optimize-sibling-calls", "-fasynchronous-unwind-tables", "-w", "-Qunused-arguments")
	if w.compileOnly || w.linksLibrary() {
		return args
	}
	return append(args, "-x", "none", w.Runtime.Sampler, "-pthread", "-lrt")
}

// build compiles each source to an object, then lets the driver do the rest.
func (w *wrapper) build() error {
	var compilers errgroup.Group
	compilers.SetLimit(runtime.NumCPU())
	rest, hasOtherInputs := []string{"-Qunused-arguments"}, false
	for i, a := range w.arguments {
		switch {
		case a.role == sourceInput:
			object := w.objectFor(a.words[0])
			if !w.compileOnly {
				object = filepath.Join(w.scratch, strconv.Itoa(i)+".o")
				rest = append(rest, object)
			}
			compilers.Go(func() error { return w.compile(a, object) })
		case a.language != "":
			rest = append(rest, "-x", a.language, a.words[0], "-x", "none")
		case a.role == compileFlag, a.role == linkInput:
			rest = append(rest, a.words...)
		}
		hasOtherInputs = hasOtherInputs || a.role == linkInput && !strings.HasPrefix(a.words[0], "-")
	}
	if err := compilers.Wait(); err != nil || w.compileOnly && !hasOtherInputs {
		return err
	}
	if w.compileOnly {
		rest = append(rest, "-c")
	} else {
		rest = append(rest, w.Runtime.linkFlags(w.linksLibrary())...)
	}
	if w.output != "" {
		rest = append(rest, "-o", w.output)
	}
	return w.run(rest, nil, os.Stdout, os.Stderr)
}

// isProbe reports whether a source is one that CMake or autoconf made up to try the compiler.
func isProbe(source string) bool {
	return strings.Contains(source, "/CMakeFiles/CMake") || strings.Contains(source, "/CompilerId") ||
		strings.Contains(source, "/Modules/CMake") || strings.HasPrefix(filepath.Base(source), "conftest.")
}

// compile makes an object with hooks or, failing that, a plain one. Only the plain
// compiler's messages reach the user, so they are the ones that the user knows.
func (w *wrapper) compile(source argument, object string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	unit := &profile.Unit{Source: source.words[0], Dir: dir, CXX: source.language == "c++", Flags: w.words(compileFlag)}
	if !filepath.IsAbs(unit.Source) {
		unit.Source = filepath.Join(dir, unit.Source)
	}
	input := slices.Concat(unit.Flags, w.dependencyFlags(w.objectFor(source.words[0])),
		[]string{"-x", source.language, source.words[0]})
	var failure error
	if !isProbe(unit.Source) {
		if failure = w.compileWithHooks(unit, input, object); failure == nil {
			return nil
		}
	}
	err = w.run(slices.Concat(input, []string{"-Qunused-arguments", "-c", "-o", object}), nil, os.Stdout, os.Stderr)
	if err != nil || failure == nil {
		return err
	}
	unit.ID, unit.Failure = unitID(unit, ""), failure.Error()
	return unit.Save(w.Units, "")
}

func (w *wrapper) compileWithHooks(unit *profile.Unit, input []string, object string) error {
	var text strings.Builder
	var messages bytes.Buffer
	failed := func(err error) error {
		first, _, _ := strings.Cut(strings.TrimSpace(messages.String()), "\n")
		return fmt.Errorf("%w: %s", err, first)
	}
	if err := w.run(slices.Concat([]string{"-isystem", w.Headers}, input, frontEndFlags), nil, &text, &messages); err != nil {
		return failed(err)
	}
	module, err := ir.Parse(text.String())
	if err != nil {
		return err
	}
	unit.ID, unit.Files = unitID(unit, text.String()), projectFiles(module, w.Root)
	backEnd := append(w.codeFlags(), "-O2", "-w", "-Qunused-arguments", "-c", "-o", object, "-x", "ir", "-")
	if err := w.run(backEnd, strings.NewReader(rewrite(module, unit)), nil, &messages); err != nil {
		return failed(err)
	}
	return unit.Save(w.Units, text.String())
}

func unitID(unit *profile.Unit, irText string) string {
	sum := sha256.Sum256([]byte(unit.Source + "\x00" + irText))
	return hex.EncodeToString(sum[:8])
}

// projectFiles picks the module's source files that lie under the root.
func projectFiles(module *ir.Module, root string) map[string]string {
	files := map[string]string{}
	for _, file := range module.Files() {
		resolved, err := filepath.EvalSymlinks(file)
		if err != nil {
			continue // named by a #line directive, or built in
		}
		if relative, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(relative) {
			files[file] = filepath.ToSlash(relative)
		}
	}
	return files
}
