package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

func addProjectFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "project", "C", "", "the project's folder (default: the nearest one that has "+project.Folder+")")
	_ = command.MarkFlagDirname("project") // It was defined just now.
}

var errNoProject = errors.New("no project was found here or above: set one up with `lathe analyze FILE|DIR`, or name one with -C")

// findProject returns the project that was named, or else the nearest around a file or the caller.
func (c caller) findProject(named, file string) (*project.Project, error) {
	if named != "" {
		return project.Open(c.env, c.dir, named)
	}
	starts := []string{c.dir}
	if path := c.file(file); filepath.IsAbs(path) {
		starts = []string{filepath.Dir(path), c.dir}
	}
	for _, dir := range starts {
		// The shell may have come through a link that leads into the project.
		resolved, _ := filepath.EvalSymlinks(dir)
		for _, dir := range []string{dir, resolved} {
			for ; dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
				if p, err := project.Open(c.env, "/", dir); err == nil && p.Initialized() {
					return p, nil
				}
			}
		}
	}
	return nil, errNoProject
}

// file makes a path absolute if it leads to a file from here. The tools look for any other in the project.
func (c caller) file(path string) string {
	absolute := project.Absolute(c.env, c.dir, path)
	if info, err := os.Stat(absolute); err == nil && !info.IsDir() {
		return absolute
	}
	return path
}

// source is file for a tool that knows no project: a name that leads nowhere from here is looked for in the analysis.
func (c caller) source(path string) string {
	if path = c.file(path); filepath.IsAbs(path) {
		return path
	}
	if p, err := c.findProject("", ""); err == nil {
		if a, err := pipeline.Load(p); err == nil {
			if file, err := a.ResolveFile(p, c.dir, path); err == nil {
				return p.Path(file)
			}
		}
	}
	return path
}

// span is FILE, FILE:LINE or FILE:FIRST-LAST. What was not given is 0.
type span struct {
	file        string
	first, last int
}

func (s *span) String() string { return s.file }
func (*span) Type() string     { return "file[:line]" }

// Set also takes a position as compilers and editors write it, with a column or a closing colon.
func (s *span) Set(text string) error {
	*s = span{file: text}
	if match := regexp.MustCompile(`(?s)^(.+?):(\d{1,9})(?:(?:-|–|,|\.\.)(\d{1,9})|:\d+)?:?$`).FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		s.file = match[1]
		s.first, _ = strconv.Atoi(match[2]) // These are few enough digits, or none.
		s.last, _ = strconv.Atoi(match[3])
		if s.first < 1 || match[3] != "" && s.last < s.first {
			return fmt.Errorf("%q has no lines: they count from 1, and the first comes before the last", text)
		}
	} else if file, _, found := strings.Cut(filepath.Base(text), ":"); text == "" || found && project.IsSource(file) && !project.IsSource(text) {
		return fmt.Errorf("%q is no position: write FILE, FILE:LINE or FILE:FIRST-LAST", text)
	}
	return nil
}

// asArgument checks the arguments of a command that takes one span.
func (s *span) asArgument(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one position such as main.c:42, not %d arguments", len(args))
	}
	return s.Set(args[0])
}
