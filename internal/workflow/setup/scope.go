package setup

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lathe/internal/source"
	"lathe/internal/workspace/project"
)

// glued matches the start of a word such as -Iinclude, --input=data.txt or <data.txt.
var glued = regexp.MustCompile(`^(-[IL]|-*\w[\w-]*=|<)`)

// NeededFiles returns what a lone source needs of its folder, which may be a whole home folder:
// the files that it includes or names in a string, and those named on the command line.
// Reading the text, not preprocessing it, also finds what other flags would include.
func NeededFiles(ctx context.Context, p *project.Project, file string, commands, args []string) ([]string, error) {
	needed := map[string]bool{}
	var unread []string
	need := func(dir, name string, folderToo bool) {
		path := project.Absolute(nil, dir, name)
		_, inside := p.Relative(path)
		relative, err := filepath.Rel(p.Root, path)
		info, statErr := os.Stat(path)
		// An absolute path outside the project works from the copy as it is.
		if err != nil || statErr != nil || needed[relative] || filepath.IsAbs(name) && !inside || relative == program {
			return
		}
		if info.Mode().IsRegular() || info.IsDir() && folderToo && inside && relative != "." {
			needed[relative] = true
		}
		if info.Mode().IsRegular() && project.IsSource(path) {
			unread = append(unread, path)
		}
	}

	need(p.Root, file, false)
	for _, command := range commands {
		words, err := shellquote.Split(command)
		if err != nil {
			words = strings.Fields(command)
		}
		if args = append(args, words...); slices.Contains(words, "make") {
			args = append(args, "Makefile", "makefile", "GNUmakefile")
		}
	}
	for _, word := range args {
		need(p.Root, word, true)
		need(p.Root, glued.ReplaceAllString(word, ""), true)
	}
	for ; len(unread) > 0 && ctx.Err() == nil; unread = unread[1:] {
		text, err := os.ReadFile(unread[0])
		if err != nil {
			return nil, err
		}
		for _, name := range source.Lex(string(text)).NamedFiles() {
			need(filepath.Dir(unread[0]), name, false)
			need(p.Root, name, false)
		}
	}
	return slices.Sorted(maps.Keys(needed)), ctx.Err()
}
