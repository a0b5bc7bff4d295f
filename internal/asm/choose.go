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

var remoteID = regexp.MustCompile(`^\w[\w.+-]{0,99}$`)

// chooser decides where the compilations of one call run.
type chooser struct {
	Caller
	wanted string
	// outage spares the second half of a comparison the wait for a service that is down.
	outage error
}

func (c *chooser) compile(ctx context.Context, j job) (compilation, error) {
	switch {
	case c.wanted == anyLocal || c.wanted == "" && j.path != "":
		return c.compileLocally(ctx, j, "")
	case isLocalName(c.Env, c.wanted):
		return c.compileLocally(ctx, j, c.wanted)
	case c.wanted != "" && !remoteID.MatchString(c.wanted):
		return compilation{}, remedy.Error(fmt.Sprintf("%.80q is no compiler id: give one from ", c.wanted), remedy.ListCompilers.Name(), ". A local compiler goes by its name on PATH")
	}
	if c.outage == nil {
		result, err := c.compileRemotely(ctx, j)
		if !errors.As(err, new(outage)) {
			return result, err
		}
		c.outage = err
	}
	return c.standIn(ctx, j)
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
	replaced := ""
	if c.wanted != "" {
		replaced = ", in place of " + c.wanted
	}
	result.compiler += fmt.Sprintf("%s (%v)", replaced, c.outage)
	return result, nil
}

func isMSVCID(id string) bool {
	return hasPrefix(id, "vcpp_", "vc_")
}

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
