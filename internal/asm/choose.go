package asm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/base/remedy"
)

// anyLocal, as the compiler of a call, leaves the choice among the local ones to lathe.
const anyLocal = "local"

const withoutLibraries = "The service's libraries were left out: a local compiler has only those that are installed."

var remoteID = regexp.MustCompile(`^\w[\w.+-]{0,99}$`)

// chooser decides where the compilations of one call run.
type chooser struct {
	Caller
	wanted string
	// outage spares the second half of a comparison the wait for a service that is down.
	outage error
}

// isLocal reports whether the call names a compiler on this machine.
func (c *chooser) isLocal() bool { return c.wanted == anyLocal || isLocalName(c.Env, c.wanted) }

func (c *chooser) compile(ctx context.Context, j job) (compilation, error) {
	switch {
	case c.isLocal() || c.wanted == "" && j.path != "":
		return c.compileHere(ctx, j)
	case c.wanted != "" && !remoteID.MatchString(c.wanted):
		return compilation{}, remedy.Error(fmt.Sprintf("%.80q is no compiler id: give one from ", c.wanted), remedy.ListCompilers.Name(), ". A local compiler goes by its name on PATH")
	}
	if c.outage == nil {
		result, err := c.compileRemotely(ctx, j)
		if !errors.As(err, new(outage)) || localLanguage(string(j.language)) == "" {
			return result, err
		} else if j.executes {
			return result, fmt.Errorf(`%w; pass compiler "local" to run the code on this machine, with your rights`, err)
		}
		c.outage = err
	}
	return c.standIn(ctx, j)
}

func (c *chooser) compileHere(ctx context.Context, j job) (result compilation, err error) {
	const nameRemote = "give compiler an id of the service's, which uploads the code"
	name := c.wanted
	if name == anyLocal {
		name = ""
	}
	if localLanguage(string(j.language)) == "" {
		return result, fmt.Errorf("a local compiler takes c++, c or rust, not %s: %s", j.language, nameRemote)
	}
	if manifest := findManifest(j.realPath); j.language == rust && manifest != "" && !j.executes && (name == "" || name == string(rustc)) {
		result, err = c.compileInCrate(ctx, j, manifest)
	} else {
		result, err = c.compileLocally(ctx, j, name)
	}
	if len(j.libraries) > 0 {
		result.notes = append(result.notes, withoutLibraries+" To use them, "+nameRemote+".")
	}
	return result, err
}

func (c *chooser) compileRemotely(ctx context.Context, j job) (compilation, error) {
	service, err := newExplorer(c.Caller)
	if err != nil {
		return compilation{}, err
	}
	id := c.wanted
	switch {
	case id == "" && j.msvc:
		id = j.language.latestMSVC()
	case id == "":
		id, err = service.defaultCompiler(ctx, j.language)
	case j.path != "": // A mistyped local name must not cost the user a file.
		err = service.checkCompiler(ctx, j.language, id)
	}
	if err != nil {
		return compilation{}, err
	}
	return service.compile(ctx, id, j)
}

// standIn uses the local compiler that is most like the remote one.
func (c *chooser) standIn(ctx context.Context, j job) (compilation, error) {
	name := ""
	switch {
	case j.language == rust:
	case isMSVCID(c.wanted):
		j.msvc = true
	case strings.Contains(c.wanted, "clang"):
		name = newestClang(c.Env)
	}
	result, err := c.compileLocally(ctx, j, name)
	if err != nil {
		return result, fmt.Errorf("%w, and compiling locally failed: %w", c.outage, err)
	}
	if len(j.libraries) > 0 {
		result.notes = append(result.notes, withoutLibraries)
	}
	replaced := ""
	if c.wanted != "" {
		replaced = ", in place of " + c.wanted
	}
	result.compiler += fmt.Sprintf("%s (%v)", replaced, c.outage)
	return result, nil
}

func isMSVCID(id string) bool {
	return hasPrefix(id, "vcpp_", "vc_", "cl19", "cl_new", "ccl19", "ccl_new")
}

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
