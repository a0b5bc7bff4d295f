package asm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lathe/cache"
)

const (
	linkPath = "/api/shortlinkinfo/"
	// maxLinkShown is how much of a link's source an answer repeats.
	maxLinkShown = 8 << 10
)

var (
	savedStates = cache.Kind[savedState]{Name: "explorer-link", Version: 1}
	shortLink   = regexp.MustCompile(`^(?:\S*/z/)?([\w-]{3,64})/?(?:[?#]\S*)?$`)
)

// savedState is what a short link stands for.
type savedState struct{ Sessions []savedEditor }

type savedEditor struct {
	Language, Source string
	Compilers        []savedCompiler
	Executors        []struct {
		Stdin    string
		Compiler savedCompiler
	}
}

type savedCompiler struct {
	ID, Options string
	// The site calls a library's id its name, and the API its id.
	Libs []struct{ ID, Name, Ver, Version string }
}

// openLink fills in what a request leaves open from its link, and returns the lines that show the link's content.
// Only the link's id counts: it is looked up on the caller's service, whatever host the link names.
func (c Caller) openLink(ctx context.Context, r *Request) ([]string, error) {
	m := shortLink.FindStringSubmatch(strings.TrimSpace(r.Link))
	if m == nil {
		return nil, fmt.Errorf("%.80q is no short link: give one such as https://godbolt.org/z/abc123, which the site's Share menu makes", r.Link)
	} else if r.Code != "" || r.FilePath != "" {
		return nil, errors.New("a link has its own code: leave out code and file_path")
	}
	service, err := newExplorer(c)
	if err != nil {
		return nil, err
	}
	state, err := ask(ctx, service, savedStates, linkPath+m[1], nil, func(s savedState) time.Duration { return keepList(s.Sessions) })
	if errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("%v has no link %s: check it, and that %s names the site that made it", service, m[1], URLVariable)
	} else if err != nil {
		return nil, err
	}
	editors := slices.DeleteFunc(slices.Clone(state.Sessions), func(e savedEditor) bool { return strings.TrimSpace(e.Source) == "" })
	if len(editors) == 0 {
		return nil, fmt.Errorf("link %s has no editor with code; a project of several files cannot be opened", m[1])
	}
	editor := editors[max(0, slices.IndexFunc(editors, func(e savedEditor) bool { return len(e.compilers()) > 0 }))]
	others := editor.fill(r)
	shown := []string{"Source of link " + m[1] + ":", excerpt(editor.Source, maxLinkShown)}
	if len(others) > 0 {
		shown = append(shown, excerpt("The link also has: "+strings.Join(others, "; "), maxLineLength))
	}
	if len(editors) > 1 {
		shown = append(shown, fmt.Sprintf("Only one of the link's %d editors was opened.", len(editors)))
	}
	return shown, nil
}

func (e savedEditor) compilers() []savedCompiler {
	all := slices.Clone(e.Compilers)
	for _, executor := range e.Executors {
		all = append(all, executor.Compiler)
	}
	return slices.DeleteFunc(all, func(c savedCompiler) bool { return c.ID == "" })
}

// fill takes the settings of the pane whose compiler the request names, or else of the first, and describes the other panes.
func (e savedEditor) fill(r *Request) (others []string) {
	r.Code, r.Language = e.Source, cmp.Or(r.Language, e.Language)
	if len(e.Executors) > 0 {
		r.Stdin = cmp.Or(r.Stdin, e.Executors[0].Stdin)
	}
	compilers := e.compilers()
	chosen := max(0, slices.IndexFunc(compilers, func(c savedCompiler) bool { return c.ID == r.Compiler }))
	for i, saved := range compilers {
		if i != chosen {
			others = append(others, saved.ID+withOptions(saved.Options))
			continue
		}
		r.Compiler, r.Options = cmp.Or(r.Compiler, saved.ID), cmp.Or(r.Options, saved.Options)
		if len(r.Libraries) == 0 {
			for _, l := range saved.Libs {
				r.Libraries = append(r.Libraries, cmp.Or(l.ID, l.Name)+"@"+cmp.Or(l.Ver, l.Version))
			}
		}
	}
	return others
}
