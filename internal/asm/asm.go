// Package asm shows what a compiler made of some code. Compiler Explorer and the compilers on the
// caller's PATH are two back ends that yield the same listing, which is then narrowed, compared and cut.
//
// It changes none of the caller's files but a Cargo.lock, and sends one to the service only when a call names
// one of the service's compilers.
package asm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lathe/cache"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

const (
	// maxCode bounds a snippet, and any file that is uploaded.
	maxCode    = 2 << 20
	maxFile    = 32 << 20
	maxOptions = 8 << 10
)

// Caller is whose settings, compilers and files a call uses.
type Caller struct {
	Env   proc.Env
	Dir   string
	Cache *cache.Cache
	// ReadOnly forbids running a project's own code, such as a crate's build script.
	ReadOnly bool
}

// Request has the arguments of get_assembly and run_code.
type Request struct {
	Code     string `json:"code"`
	FilePath string `json:"file_path"`
	Options  string `json:"options"`
	Language string `json:"language"`
	Compiler string `json:"compiler"`
	// Link is a short link of the service, and Libraries are the service's.
	Link      string   `json:"link"`
	Libraries []string `json:"libraries"`
	Stdin     string   `json:"stdin"`

	Function       string `json:"function"`
	SourceLines    bool   `json:"source_lines"`
	Remarks        bool   `json:"remarks"`
	Cycles         bool   `json:"cycles"`
	CompareOptions string `json:"compare_options"`
	// Offset is how many lines of the listing or diff to skip.
	Offset int `json:"offset"`
}

// source is the text to compile.
type source struct {
	text     string
	language language
	// name is what diagnostics call it. path is absolute, or empty for a snippet, and realPath has no symbolic link.
	name, path, realPath string
	// build is how the project compiles the file, if that is known.
	build buildEntry
}

// job is one compilation to do.
type job struct {
	source
	options string
	// msvc says that the options are in the style of cl.exe.
	msvc      bool
	remarks   bool
	libraries []string
	// executes asks for a run with stdin, in place of a listing.
	executes bool
	stdin    string
}

// compilation is what either back end made of a job.
type compilation struct {
	// compiler names the compiler that really ran, and its options.
	compiler string
	failed   bool
	lines    []line
	// wholeCrate says that lines also has the code of other files.
	wholeCrate bool
	ran        execution
	remarks    []remark
	// diagnostics are the errors after a failure, and otherwise the warnings.
	diagnostics []string
	notes       []string
}

// call is a request that is ready to be compiled.
type call struct {
	*chooser
	source
	// linked are the lines that show what a link held.
	linked []string
}

// prepare completes a request from its link, checks it, and reads its source.
func (c Caller) prepare(ctx context.Context, r *Request) (ready call, err error) {
	r.Compiler, r.Function, r.Options = strings.TrimSpace(r.Compiler), strings.TrimSpace(r.Function), strings.TrimSpace(r.Options)
	if r.Link != "" {
		if ready.linked, err = c.openLink(ctx, r); err != nil {
			return ready, err
		}
	}
	if len(r.Options) > maxOptions || len(r.CompareOptions) > maxOptions {
		return ready, fmt.Errorf("the options are over the limit of %d KiB: put macros in the code", maxOptions>>10)
	} else if len(r.Libraries) > maxLibraries {
		return ready, fmt.Errorf("libraries is over the limit of %d", maxLibraries)
	}
	ready.chooser = &chooser{Caller: c, wanted: r.Compiler}
	ready.source, err = c.readSource(ctx, *r)
	return ready, err
}

// Get returns the assembly as text. Its first line names the compiler, and so does that of the error
// when the code does not compile.
func Get(ctx context.Context, c Caller, r Request) (string, error) {
	call, err := c.prepare(ctx, &r)
	if err != nil {
		return "", err
	}
	sets := []string{r.Options}
	if other := strings.TrimSpace(r.CompareOptions); other != "" {
		sets = append(sets, other)
	}
	var views []view
	for _, options := range sets {
		// An empty set takes the style of the other, so that one compiler makes both sides of a diff.
		style := cmp.Or(options, sets[len(sets)-1])
		msvc := call.language.isCFamily() && (isMSVCStyle(style) || style == "" && call.path == "" && r.Compiler == "" && len(r.Libraries) == 0)
		result, err := call.compile(ctx, job{source: call.source, options: options, msvc: msvc, remarks: r.Remarks, libraries: r.Libraries})
		if err != nil {
			return "", err
		}
		if r.Offset == 0 {
			result.notes = append(result.notes, call.linked...)
		}
		if result.failed {
			return "", errors.New(describeFailure(result))
		}
		v := newView(result, r.Function)
		if r.Cycles {
			if v.cycles, err = c.describeCycles(ctx, v); err != nil {
				return "", err
			}
		}
		views = append(views, v)
	}
	return render(views, call.source, r)
}

func (c Caller) readSource(ctx context.Context, r Request) (src source, err error) {
	switch {
	case r.FilePath != "" && r.Code != "":
		return src, errors.New("give code or file_path, not both")
	case r.FilePath == "" && strings.TrimSpace(r.Code) == "":
		return src, errors.New("there is nothing to compile: give code, or the file_path of a source file")
	case len(r.Code) > maxCode:
		return src, fmt.Errorf("the code is over the limit of %d MiB: put it in a file and give file_path", maxCode>>20)
	}
	if src.language, src.name, err = c.findLanguage(ctx, cmp.Or(r.Language, impliedLanguage(r))); err != nil {
		return src, err
	}
	if r.FilePath == "" {
		src.text = r.Code
		return src, nil
	}
	src.path = project.Absolute(c.Env, c.Dir, r.FilePath)
	src.name = filepath.Base(src.path)
	content, err := readFile(src.path, maxFile)
	if err != nil {
		return src, fmt.Errorf("%w; a path is absolute, or relative to %s", err, c.Dir)
	}
	src.text, src.realPath = string(content), resolved(src.path)
	if src.language.isCFamily() {
		src.build = findBuildEntry(c.Env, src.path)
		if r.Language == "" {
			src.language = cmp.Or(src.build.language, src.language)
		}
	}
	return src, nil
}

// resolved returns a path without symbolic links, or else as it is.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// openFile refuses devices and pipes, which might never end, and files over a limit.
func openFile(path string, limit int64) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, limit>>20)
	}
	return os.Open(path)
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := openFile(path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
