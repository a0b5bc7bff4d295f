package asm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/buildlog"
)

const maxListed = 25

// Compilers is the answer to a search. Each entry is an id, a colon and a description.
type Compilers struct {
	Local, Remote []string
	// Omitted counts the matches of the service that Remote has no room for.
	Omitted int
	// Default is the service's compiler for GNU-style options.
	Default string
	// Libraries and Languages are those of the service that match a query.
	Libraries, Languages []string
	LibrariesOmitted     int
	// Fault says why the service's compilers are missing.
	Fault error
}

// List returns the compilers whose entry has every word of the query, the service's newest releases first.
func List(ctx context.Context, c Caller, languageName, query string) (found Compilers, err error) {
	l, _, err := c.findLanguage(ctx, languageName)
	if err != nil {
		return found, err
	}
	words := strings.Fields(strings.ToLower(query))
	matches := func(entry string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(entry), word) })
	}
	found.Local = []string{}
	for _, name := range driverNames(c.Env) {
		// c89-gcc and c99-gcc are scripts around gcc.
		if strings.Contains(name, string(rustc)) != (l == rust) || localLanguage(string(l)) == "" || hasPrefix(name, "c89-", "c99-") {
			continue
		}
		if compiler, err := probe(ctx, c.Env, name); err == nil {
			if entry := fmt.Sprintf("%s: %s %s, %s", name, compiler.family, compiler.version, compiler.target); matches(entry) {
				found.Local = append(found.Local, entry)
			}
		}
	}

	found.Remote = []string{}
	service, err := newExplorer(c)
	var all []remoteCompiler
	if err == nil {
		all, err = service.compilers(ctx, l)
	}
	if found.Fault = err; err != nil {
		return found, ctx.Err()
	}
	found.Default, _ = service.defaultCompiler(ctx, l) // The list is of use without it.
	for _, compiler := range ranked(all, found.Default, l.latestMSVC()) {
		switch entry := buildlog.Clip(compiler.ID+": "+compiler.Name, maxNameShown); {
		case !matches(entry + " " + compiler.InstructionSet):
		case len(found.Remote) < maxListed:
			found.Remote = append(found.Remote, entry)
		default:
			found.Omitted++
		}
	}
	if len(words) > 0 {
		found.searchOthers(ctx, service, l, query, matches)
	}
	return found, ctx.Err()
}

// searchOthers adds the libraries and languages that match. The compilers are of use without them.
func (found *Compilers) searchOthers(ctx context.Context, service *explorer, l language, query string, matches func(entry string) bool) {
	isQuery := func(word string) bool { return strings.EqualFold(strings.TrimSpace(query), word) }
	libraries, _ := service.libraries(ctx, l)
	for _, library := range libraries {
		switch {
		case !matches(library.ID+" "+library.Name) && !isQuery("libraries"):
		case len(found.Libraries) < maxListed:
			found.Libraries = append(found.Libraries, library.String())
		default:
			found.LibrariesOmitted++
		}
	}
	languages, _ := service.languages(ctx)
	for _, known := range languages {
		if matches(string(known.ID)+" "+known.Name) || isQuery("languages") {
			found.Languages = append(found.Languages, buildlog.Clip(string(known.ID), maxNameShown))
		}
	}
}

// releaseNumber returns nil for a version such as "trunk".
func releaseNumber(version string) (numbers []int) {
	if _, err := strconv.Atoi(version[:min(1, len(version))]); err == nil {
		for _, part := range digits.FindAllString(version, 4) {
			number, _ := strconv.Atoi(part)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

var (
	digits = regexp.MustCompile(`\d+`)
	// versionInName is what the releases of one line of compilers differ by.
	versionInName = regexp.MustCompile(`\bv?\d+(?:\.\d+)+\b.*|\((?:trunk|latest)\)`)
)

// ranked puts the defaults first, and then the newest release of each line of compilers before the
// second newest of any, so that one line with a hundred releases does not fill the answer.
func ranked(compilers []remoteCompiler, defaults ...string) []remoteCompiler {
	versions := map[string][]int{}
	for _, c := range compilers {
		versions[c.ID] = releaseNumber(c.Semver)
	}
	compilers = slices.Clone(compilers)
	slices.SortStableFunc(compilers, func(a, b remoteCompiler) int { return slices.Compare(versions[b.ID], versions[a.ID]) })
	age, seen := map[string]int{}, map[string]int{}
	for _, c := range compilers {
		series := versionInName.ReplaceAllString(c.Name, "")
		seen[series]++
		// Branches and other architectures come after a few releases of the usual ones.
		if age[c.ID] = seen[series]; versions[c.ID] == nil || c.InstructionSet != "amd64" {
			age[c.ID] += 3
		}
		if slices.Contains(defaults, c.ID) {
			age[c.ID] = 0
		}
	}
	slices.SortStableFunc(compilers, func(a, b remoteCompiler) int { return cmp.Compare(age[a.ID], age[b.ID]) })
	return compilers
}
