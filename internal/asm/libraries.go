package asm

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"lathe/cache"
	"lathe/internal/base/buildlog"
	"lathe/internal/base/remedy"
)

const (
	maxLibraries     = 20
	maxVersionsShown = 6
)

var libraryLists = cache.Kind[[]remoteLibrary]{Name: "explorer-libraries", Version: 1}

type remoteLibrary struct {
	ID, Name string
	Versions []libraryVersion
}

// libraryVersion has an ID such as "1021" for the Version "10.2.1".
type libraryVersion struct {
	ID, Version string
	Alias       []string
}

// chosenLibrary is a library as a request names it.
type chosenLibrary struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	release string
}

func (e *explorer) libraries(ctx context.Context, l language) ([]remoteLibrary, error) {
	return ask(ctx, e, libraryLists, "/api/libraries/"+url.PathEscape(string(l))+"?fields=id,name,versions.id,versions.version,versions.alias", nil, keepList)
}

// chooseLibraries reads names such as fmt and fmt@10.2.1. The service itself would ignore one that it does not know.
func (e *explorer) chooseLibraries(ctx context.Context, l language, names []string) (chosen []chosenLibrary, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	all, err := e.libraries(ctx, l)
	if err != nil {
		return nil, err
	}
	for _, spelled := range names {
		name, wanted, _ := strings.Cut(spelled, "@")
		i := slices.IndexFunc(all, func(known remoteLibrary) bool {
			return strings.EqualFold(known.ID, name) || strings.EqualFold(known.Name, name)
		})
		if i < 0 {
			return nil, remedy.Error(fmt.Sprintf("%v has no library %.60q for %s: search for it with ", e, name, l), remedy.ListCompilers.Name())
		}
		version, found := all[i].find(wanted)
		if !found {
			return nil, fmt.Errorf("%v has no version %.40q of %s", e, wanted, all[i])
		}
		chosen = append(chosen, chosenLibrary{all[i].ID, version.ID, version.Version})
	}
	return chosen, nil
}

// find takes a version's id or number, or the start of a number such as 10, and "" for the newest release.
func (l remoteLibrary) find(wanted string) (libraryVersion, bool) {
	versions := l.newestFirst()
	for _, fits := range []func(libraryVersion) bool{
		func(v libraryVersion) bool {
			return v.Version == wanted || v.ID == wanted || slices.Contains(v.Alias, wanted)
		},
		func(v libraryVersion) bool { return wanted == "" || strings.HasPrefix(v.Version, wanted+".") },
	} {
		if i := slices.IndexFunc(versions, fits); i >= 0 {
			return versions[i], true
		}
	}
	return libraryVersion{}, false
}

// newestFirst puts the releases before trunk and the like.
func (l remoteLibrary) newestFirst() []libraryVersion {
	versions := slices.Clone(l.Versions)
	slices.SortStableFunc(versions, func(a, b libraryVersion) int {
		return slices.Compare(releaseNumber(strings.TrimPrefix(b.Version, "v")), releaseNumber(strings.TrimPrefix(a.Version, "v")))
	})
	return versions
}

func (l remoteLibrary) String() string {
	var versions []string
	for _, v := range l.newestFirst()[:min(len(l.Versions), maxVersionsShown)] {
		versions = append(versions, v.Version)
	}
	if more := len(l.Versions) - len(versions); more > 0 {
		versions = append(versions, fmt.Sprintf("and %d more", more))
	}
	return buildlog.Clip(l.ID+": "+cmp.Or(l.Name, l.ID)+" "+strings.Join(versions, ", "), maxNameShown)
}

// withLibraries ends the name of a compiler.
func withLibraries(chosen []chosenLibrary) (text string) {
	for _, l := range chosen {
		text += ", " + l.ID + " " + l.release
	}
	return buildlog.Clip(text, maxLineLength)
}
