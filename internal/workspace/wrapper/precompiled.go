package wrapper

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A precompiled header fits only the compiler and the flags that made it, and hides its text from the
// cache. So the wrapper writes a line that includes the header in its place, and reads headers as text.

// includeHeadersAsText respells forced includes so that no driver looks for a precompiled form.
func (c *command) includeHeadersAsText() {
	var kept []argument
	var precompiled []string
	first := -1
	for i := 0; i < len(c.arguments); i++ {
		words := c.arguments[i].words
		// CMake passes both the option and its value through -Xclang.
		if len(words) == 2 && words[0] == "-Xclang" && strings.HasPrefix(words[1], "-include") && i+1 < len(c.arguments) {
			if next := c.arguments[i+1].words; len(next) == 2 && next[0] == "-Xclang" && (words[1] == "-include" || words[1] == "-include-pch") {
				words = []string{words[1], next[1]}
				i++
			}
		}
		switch {
		case len(words) == 2 && words[0] == "-include-pch":
			precompiled = append(precompiled, words[1])
		case len(words) == 2 && words[0] == "-include":
			if first < 0 {
				first = len(kept)
			}
			kept = append(kept, forcedInclude(words[1]))
			precompiled = slices.DeleteFunc(precompiled, func(file string) bool { return headerOf(file) == words[1] })
		case !slices.Equal(words, []string{"-Xclang", "-emit-pch"}):
			kept = append(kept, c.arguments[i])
		}
	}
	for _, file := range precompiled {
		kept = slices.Insert(kept, max(first, 0), forcedInclude(file))
	}
	c.arguments = kept
}

func forcedInclude(header string) argument {
	return argument{words: []string{"-Xpreprocessor", "-include", "-Xpreprocessor", header}}
}

// headerOf returns the header that a precompiled one stands for, going by its name.
func headerOf(precompiled string) string {
	return strings.TrimSuffix(strings.TrimSuffix(precompiled, ".gch"), ".pch")
}

// precompiles reports whether the command's job is to precompile headers.
func (c *command) precompiles() bool {
	return len(c.words(headerInput)) > 0 && len(c.words(sourceInput)) == 0 &&
		!slices.ContainsFunc(c.arguments, func(a argument) bool { return plainFlags[a.words[0]] })
}

// forwardHeaders writes the files that precompiling would.
func (c *command) forwardHeaders() error {
	for _, header := range c.words(headerInput) {
		absolute, err := filepath.Abs(header)
		if err != nil {
			return err
		}
		output, line := cmp.Or(c.output, header+".gch"), []byte(`#include "`+absolute+"\"\n")
		if err := os.WriteFile(output, line, 0o666); err != nil {
			return err
		}
		// gcc finds out/all.h.gch even if there is no out/all.h.
		if _, err := os.Lstat(headerOf(output)); errors.Is(err, fs.ErrNotExist) && filepath.Ext(output) == ".gch" {
			if err := os.WriteFile(headerOf(output), line, 0o666); err != nil {
				return err
			}
		}
		if flags := c.dependencyFlags(output); slices.Contains(flags[:max(0, len(flags)-1)], "-MF") {
			if err := os.WriteFile(flags[slices.Index(flags, "-MF")+1], []byte(strings.ReplaceAll(output, " ", `\ `)+":\n"), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}
