package asm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"lathe/cache"
	"lathe/internal/base/buildlog"
	"lathe/internal/base/remedy"
)

const (
	// briefly is for lists, and for ids whose compiler is replaced every so often.
	briefly = time.Hour
	// long still ends, since the service updates the libraries of a release too.
	long = 7 * 24 * time.Hour
)

var (
	languageLists = cache.Kind[[]remoteLanguage]{Name: "explorer-languages", Version: 1}
	compilerLists = cache.Kind[[]remoteCompiler]{Name: "explorer-compilers", Version: 1}
	replies       = cache.Kind[compileReply]{Name: "assembly", Version: 1}

	// movingID also matches the builds of branches, which are named for a proposal or have no number.
	movingID = regexp.MustCompile(`latest|trunk|snapshot|nightly|beta|master|p\d{4}|^\D*$`)
)

type remoteLanguage struct {
	ID                    language
	Name, DefaultCompiler string
	Extensions            []string
}

type remoteCompiler struct {
	ID, Name, Semver, InstructionSet string
	Alias                            []string
}

type outputLine struct{ Text string }

type compileReply struct {
	// Code is nil in JSON that is no compilation's.
	Code                           *int
	OkToCache, TimedOut, Truncated bool
	Stdout, Stderr                 []outputLine
	// DidExecute and BuildResult answer a request to run.
	DidExecute  bool          `json:",omitempty"`
	BuildResult *compileReply `json:",omitempty"`
	Asm         []struct {
		Text   string
		Source struct {
			File       string `json:",omitempty"`
			Line       int    `json:",omitempty"`
			MainSource bool   `json:",omitempty"`
		}
	}
	OptOutput []struct {
		Pass, DisplayString string
		DebugLoc            struct {
			File string
			Line int
		}
	}
}

func keepList[T any](list []T) time.Duration {
	if len(list) == 0 {
		return 0
	}
	return briefly
}

func (e *explorer) languages(ctx context.Context) ([]remoteLanguage, error) {
	return ask(ctx, e, languageLists, "/api/languages?fields=id,name,defaultCompiler,extensions", nil, keepList)
}

func (e *explorer) defaultCompiler(ctx context.Context, l language) (string, error) {
	languages, err := e.languages(ctx)
	if err != nil {
		return "", err
	}
	for _, known := range languages {
		if known.ID == l && remoteID.MatchString(known.DefaultCompiler) {
			return known.DefaultCompiler, nil
		}
	}
	return "", outage{fmt.Sprintf("%v has no compiler for %s", e, l)}
}

func (e *explorer) compilers(ctx context.Context, l language) ([]remoteCompiler, error) {
	return ask(ctx, e, compilerLists, "/api/compilers/"+url.PathEscape(string(l))+"?fields=id,name,semver,instructionSet,alias", nil, keepList)
}

func (e *explorer) checkCompiler(ctx context.Context, l language, id string) error {
	compilers, err := e.compilers(ctx, l)
	if err == nil && !slices.ContainsFunc(compilers, func(c remoteCompiler) bool { return c.ID == id || slices.Contains(c.Alias, id) }) {
		return e.unknownCompiler(id)
	}
	return err
}

func (e *explorer) unknownCompiler(id string) error {
	return remedy.Error(fmt.Sprintf("%v has no compiler %q: choose one with ", e, id), remedy.ListCompilers.Name(), ", or ", useLocal)
}

func (e *explorer) compile(ctx context.Context, id string, j job) (compilation, error) {
	if len(j.text) > maxCode {
		return compilation{}, fmt.Errorf("%s is over the limit of %d MiB for an upload: %s", j.name, maxCode>>20, useLocal)
	}
	libraries, err := e.chooseLibraries(ctx, j.language, j.libraries)
	if err != nil {
		return compilation{}, err
	}
	options := strings.TrimSpace(joinOptions(portable(j.build.options, isMSVCID(id))) + " " + j.options)
	reply, err := ask(ctx, e, replies, "/api/compiler/"+url.PathEscape(id)+"/compile", compileBody(id, options, libraries, j),
		func(reply compileReply) time.Duration {
			if j.executes { // A program may give another output each time.
				return 0
			}
			return reply.lifetime(id)
		})
	switch {
	case errors.Is(err, errNotFound) && j.msvc && id == j.language.latestMSVC():
		return compilation{}, outage{fmt.Sprintf("%v has no MSVC", e)} // Private instances rarely do.
	case errors.Is(err, errNotFound):
		return compilation{}, e.unknownCompiler(id)
	case err != nil:
		return compilation{}, err
	case reply.Code == nil:
		return compilation{}, fmt.Errorf("%v answered with JSON that is no compilation: check %s, or %s", e, URLVariable, useLocal)
	case *reply.Code != 0 && len(reply.Stderr) > 0 && strings.HasPrefix(reply.Stderr[0].Text, "Internal Compiler Explorer error"):
		return compilation{}, outage{fmt.Sprintf("%v failed: %s", e, summarize([]byte(reply.Stderr[0].Text)))}
	}
	read := reply.read
	if j.executes {
		read = reply.readExecution
	}
	result := read(j)
	result.compiler = fmt.Sprintf("%s on %v%s%s", id, e, withOptions(options), withLibraries(libraries))
	if result.failed && j.path != "" {
		result.notes = append(result.notes, "Only "+j.name+" was uploaded, without the project's headers. Leave compiler out to compile it here.")
	}
	return result, nil
}

func compileBody(id, arguments string, libraries []chosenLibrary, j job) []byte {
	options := map[string]any{"filters": map[string]bool{"intel": true, "demangle": true, "labels": true, "directives": true, "commentOnly": true}}
	// The service collects remarks only from gcc, clang and nightly rustc. The others print them when asked.
	switch {
	case j.executes:
		options["filters"], options["compilerOptions"] = map[string]bool{"execute": true}, map[string]bool{"executorRequest": true}
		options["executeParameters"] = map[string]any{"args": []string{}, "stdin": j.stdin}
	case !j.remarks:
	case isMSVCID(id):
		arguments += " /Qvec-report:2"
	case j.language == rust:
		arguments += " " + rustRemarks
	default:
		options["compilerOptions"] = map[string]bool{"produceOptInfo": true}
	}
	if options["userArguments"] = arguments; len(libraries) > 0 {
		options["libraries"] = libraries
	}
	body, _ := json.Marshal(map[string]any{"source": j.text, "lang": j.language, "options": options}) // Strings and booleans always encode.
	return body
}

func (r compileReply) lifetime(id string) time.Duration {
	switch {
	case !r.OkToCache || r.TimedOut || r.Truncated || r.Code == nil || *r.Code < 0:
		return 0
	case movingID.MatchString(id):
		return briefly
	default:
		return long
	}
}

func (r compileReply) read(j job) compilation {
	own := func(file string) string {
		if file = path.Base(strings.ReplaceAll(file, `\`, "/")); file == "." || file == j.name || file == j.language.snippetName() || file == "example"+path.Ext(j.name) {
			return ""
		}
		return file
	}
	var printed strings.Builder
	for _, output := range slices.Concat(r.Stdout, r.Stderr) { // MSVC reports on standard output.
		printed.WriteString(strings.ReplaceAll(buildlog.Plain([]byte(output.Text)), "<source>", j.name) + "\n")
	}
	result := compilation{failed: *r.Code != 0}
	result.readOutput(printed.String(), j.language, buildlog.Paths{}, own)
	switch {
	case r.TimedOut:
		result.notes = append(result.notes, "The service stopped the compiler at its time limit: compile less code, or "+useLocal+".")
	case r.Truncated:
		result.notes = append(result.notes, "The service stopped the compiler for printing too many diagnostics: fix the first ones, or pass -w.")
	}
	if result.failed {
		return result
	}
	for _, one := range r.Asm {
		if one.Source.MainSource {
			one.Source.File = ""
		}
		if text := strings.TrimRight(buildlog.Plain([]byte(one.Text)), " \t"); text != "" {
			result.lines = append(result.lines, line{text, place{own(one.Source.File), one.Source.Line}})
		}
	}
	for _, one := range r.OptOutput {
		if one.Pass == "" || one.Pass == vectorizerPass {
			result.remarks = append(result.remarks, remark{place{own(one.DebugLoc.File), one.DebugLoc.Line}, strings.TrimSpace(one.DisplayString)})
		}
	}
	return result
}
