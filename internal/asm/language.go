package asm

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"lathe/internal/base/buildlog"
)

// language is spelled as Compiler Explorer and the -x option spell it.
type language string

const (
	cxx    language = "c++"
	plainC language = "c"
	rust   language = "rust"
)

// localLanguage returns "" for one that only the service can have. It takes the empty name for C++.
func localLanguage(name string) language {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "", "c++", "cpp", "cxx":
		return cxx
	case "c":
		return plainC
	case "rust", "rs":
		return rust
	default:
		return ""
	}
}

func (l language) isCFamily() bool { return l == cxx || l == plainC }

// findLanguage also returns what a snippet in the language is called.
func (c Caller) findLanguage(ctx context.Context, name string) (l language, snippet string, err error) {
	if l = localLanguage(name); l != "" {
		return l, l.snippetName(), nil
	}
	service, err := newExplorer(c)
	var all []remoteLanguage
	if err == nil {
		all, err = service.languages(ctx)
	}
	if err != nil {
		return "", "", fmt.Errorf("a local compiler takes c++, c or rust, and %.40q needs the service: %w", name, err)
	}
	var ids []string
	for _, known := range all {
		if name := strings.TrimSpace(name); strings.EqualFold(string(known.ID), name) || strings.EqualFold(known.Name, name) {
			return known.ID, "example" + strings.Join(known.Extensions[:min(1, len(known.Extensions))], ""), nil
		}
		ids = append(ids, string(known.ID))
	}
	return "", "", fmt.Errorf("%v has no language %.40q: choose one of %s", service, name, buildlog.Clip(strings.Join(ids, ", "), 4*maxLineLength))
}

func impliedLanguage(r Request) string {
	switch extension := filepath.Ext(r.FilePath); {
	case extension == ".rs" || r.Compiler == "rustc":
		return string(rust)
	case extension == ".c":
		return string(plainC)
	default:
		return string(cxx)
	}
}

// snippetName is also what the service calls the file.
func (l language) snippetName() string {
	return map[language]string{cxx: "example.cpp", plainC: "example.c", rust: "example.rs"}[l]
}

// latestMSVC is the service's id for the newest x64 MSVC.
func (l language) latestMSVC() string {
	if l == plainC {
		return "vc_v19_latest_x64"
	}
	return "vcpp_v19_latest_x64"
}
