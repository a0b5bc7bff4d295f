package tools

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// requestedLoops reads the FILE:LINE of each loop that is to be rewritten, with the file as an analysis names it.
func (r request) requestedLoops(positions []string) (places []source.Place, err error) {
	for _, position := range positions {
		colon := strings.LastIndexByte(position, ':')
		line, err := strconv.Atoi(position[colon+1:])
		if colon < 1 || err != nil || line < 1 {
			return nil, remedy.Error(remedy.Argument("rewrite_loops"), fmt.Sprintf(" cannot hold %.100q: write FILE:LINE, such as main.c:42", position))
		}
		file, err := r.sourceNamed(position[:colon])
		if err != nil {
			return nil, err
		}
		places = append(places, source.Place{File: file, Line: line})
	}
	return places, nil
}

// sourceNamed is resolveFile for a project that may not have been analysed, or not with this file.
func (r request) sourceNamed(name string) (string, error) {
	for _, dir := range []string{r.project.Root, r.Dir} {
		path, _ := filepath.EvalSymlinks(project.Absolute(r.Env, dir, name)) // Nothing is inside if it does not exist.
		if file, inside := r.project.Relative(path); inside {
			return file, nil
		}
	}
	a, err := pipeline.Load(r.project)
	if err != nil {
		return "", fmt.Errorf("%.100q is not a file of the project: give its path from %s", name, r.project.Root)
	}
	return r.resolveFile(a, name)
}

// describeRequests says what became of each requested loop that has no suggestion.
func describeRequests(a *pipeline.Analysis, requested []source.Place) (warnings []remedy.Text) {
	for _, at := range requested {
		isAt := func(loop verdict.Loop) bool { return loop.Place == at }
		if !slices.ContainsFunc(a.Loops, isAt) {
			warnings = append(warnings, say("No loop starts at ", at.File, ":", at.Line, ": give ", remedy.Argument("rewrite_loops"), " a loop's first line."))
		} else if !slices.ContainsFunc(a.Suggestions, func(s pipeline.Suggestion) bool { return isAt(a.Loops[s.Loop]) }) {
			warnings = append(warnings, say("No rewrite was found for ", at.File, ":", at.Line, ": ", remedy.Explain.Name(), " gives the obstacles."))
		}
	}
	return warnings
}
