package asm

import (
	"fmt"
	"path/filepath"
	"strings"
)

// language is spelled as Compiler Explorer and the -x option spell it.
type language string

const (
	cxx    language = "c++"
	plainC language = "c"
	rust   language = "rust"
)

// parseLanguage takes the empty name for C++.
func parseLanguage(name string) (language, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "", "c++", "cpp", "cxx":
		return cxx, nil
	case "c":
		return plainC, nil
	case "rust", "rs":
		return rust, nil
	default:
		return "", fmt.Errorf("language must be c++, c or rust, not %.40q", name)
	}
}

func chooseLanguage(r Request) (language, error) {
	switch extension := filepath.Ext(r.FilePath); {
	case r.Language != "":
		return parseLanguage(r.Language)
	case extension == ".rs" || r.Compiler == "rustc":
		return rust, nil
	case extension == ".c":
		return plainC, nil
	default:
		return cxx, nil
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
