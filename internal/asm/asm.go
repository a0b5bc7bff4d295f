// Package asm shows what a compiler made of some code. Compiler Explorer and the compilers on the
// caller's PATH are two back ends that yield the same listing, which is then narrowed, compared and cut.
//
// It changes none of the caller's files, and sends one to the service only when a call names one of
// the service's compilers.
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
}

// Request has the arguments of get_assembly.
type Request struct {
	Code     string `json:"code"`
	FilePath string `json:"file_path"`
	Options  string `json:"options"`
	Language string `json:"language"`
	Compiler string `json:"compiler"`

	Function       string `json:"function"`
	SourceLines    bool   `json:"source_lines"`
	Remarks        bool   `json:"remarks"`
	CompareOptions string `json:"compare_options"`
	// Offset is how many lines of the listing or diff to skip.
	Offset int `json:"offset"`
}

// source is the text to compile.
type source struct {
	text     string
	language language
	// name is what diagnostics call it. path is absolute, or empty for a snippet.
	name, path string
	// build is how the project compiles the file, if that is known.
	build buildEntry
}

// job is one compilation to do.
type job struct {
	source
	options string
	// msvc says that the options are in the style of cl.exe.
	msvc    bool
	remarks bool
}

// compilation is what either back end made of a job.
type compilation struct {
	// compiler names the compiler that really ran, and its options.
	compiler string
	failed   bool
	lines    []line
	remarks  []remark
	// diagnostics are the errors after a failure, and otherwise the warnings.
	diagnostics []string
	notes       []string
}

// Get returns the assembly as text. Its first line names the compiler, and so does that of the error
// when the code does not compile.
func Get(ctx context.Context, c Caller, r Request) (string, error) {
	if len(r.Options) > maxOptions || len(r.CompareOptions) > maxOptions {
		return "", fmt.Errorf("the options are over the limit of %d KiB: put macros in the code", maxOptions>>10)
	}
	r.Compiler, r.Function = strings.TrimSpace(r.Compiler), strings.TrimSpace(r.Function)
	sets := []string{strings.TrimSpace(r.Options)}
	if other := strings.TrimSpace(r.CompareOptions); other != "" {
		sets = append(sets, other)
	}
	src, err := c.readSource(r)
	if err != nil {
		return "", err
	}
	backEnds := &chooser{Caller: c, wanted: r.Compiler}
	var views []view
	for _, options := range sets {
		// An empty set takes the style of the other, so that one compiler makes both sides of a diff.
		style := cmp.Or(options, sets[len(sets)-1])
		msvc := src.language != rust && (isMSVCStyle(style) || style == "" && src.path == "" && r.Compiler == "")
		result, err := backEnds.compile(ctx, job{src, options, msvc, r.Remarks})
		if err != nil {
			return "", err
		}
		if result.failed {
			return "", errors.New(describeFailure(result))
		}
		views = append(views, newView(result, r.Function))
	}
	return render(views, src, r)
}

func (c Caller) readSource(r Request) (src source, err error) {
	switch {
	case r.FilePath != "" && r.Code != "":
		return src, errors.New("give code or file_path, not both")
	case r.FilePath == "" && strings.TrimSpace(r.Code) == "":
		return src, errors.New("there is nothing to compile: give code, or the file_path of a source file")
	case len(r.Code) > maxCode:
		return src, fmt.Errorf("the code is over the limit of %d MiB: put it in a file and give file_path", maxCode>>20)
	}
	if src.language, err = chooseLanguage(r); err != nil {
		return src, err
	}
	if r.FilePath == "" {
		src.text, src.name = r.Code, src.language.snippetName()
		return src, nil
	}
	src.path = project.Absolute(c.Env, c.Dir, r.FilePath)
	src.name = filepath.Base(src.path)
	content, err := readFile(src.path, maxFile)
	if err != nil {
		return src, fmt.Errorf("%w; a path is absolute, or relative to %s", err, c.Dir)
	}
	src.text = string(content)
	if src.language != rust {
		src.build = findBuildEntry(src.path)
		if r.Language == "" {
			src.language = cmp.Or(src.build.language, src.language)
		}
	}
	return src, nil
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
