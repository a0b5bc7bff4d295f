package scratch

import (
	"bytes"
	"os"
	"path/filepath"
	"time"
)

// Leaked returns an instrumented program, library or object that has appeared among the user's own files
// since they were copied, or "". Other changes prove nothing, since the user may be at work there.
func (s *Copy) Leaked() string {
	known := make(map[string]time.Time, len(s.originals))
	for _, e := range s.originals {
		known[e.Path] = e.Info.ModTime()
	}
	home, _ := filepath.EvalSymlinks(filepath.Dir(s.keptDir())) // It holds this copy, or held a folder for it.
	var search func(path string) string
	search = func(path string) string {
		info, err := os.Lstat(path)
		if modified, isKnown := known[path]; err != nil || isKnown && info.ModTime().Equal(modified) || path == s.dir {
			return ""
		}
		if info.Mode().IsRegular() && info.ModTime().After(s.made) && isInstrumented(path, info.Size()) {
			return path
		}
		if !info.IsDir() {
			return ""
		}
		children, _ := os.ReadDir(path) // The build cannot read it either.
		for _, child := range children {
			childPath := filepath.Join(path, child.Name())
			if _, isKnown := known[childPath]; !isKnown && child.Name()[0] != '.' && childPath != home {
				if found := search(childPath); found != "" {
					return found
				}
			}
		}
		return ""
	}
	for _, e := range s.originals {
		if found := search(e.Path); found != "" {
			return found
		}
	}
	return ""
}

func isInstrumented(path string, size int64) bool {
	const maxSearched = 256 << 20
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil || string(magic[:]) != "\x7fELF" && string(magic[:]) != "!<ar" {
		return false
	}
	content := make([]byte, min(size, maxSearched))
	n, _ := file.ReadAt(content, 0) // What was read is searched.
	return bytes.Contains(content[:n], []byte("__lathe_enter\x00"))
}
