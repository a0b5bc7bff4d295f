package wrapper

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/workspace/scratch"
)

// sideFilePrefixes start the flags with which a compilation reads or writes more than sources and its object.
var sideFilePrefixes = slices.Concat(opaquePrefixes, []string{
	"-fprofile-", "-fauto-profile", "--coverage", "-ftest-coverage", "-save-temps", "-gsplit-dwarf", "-fsanitize-", "-include-pch", "-specs", "-Wa,",
})

// passWithOpenMP leaves a command to a compiler other than clang, as it was given.
func (w *wrapper) passWithOpenMP(words []string) error {
	compile := func() error { return w.pass(append(words, "-fopenmp")) }
	inputs := slices.DeleteFunc(slices.Clone(w.given.arguments), argument.isFlag)
	if w.given.plain || !w.given.compileOnly || len(inputs) != 1 || inputs[0].role != sourceInput {
		return compile()
	}
	return w.reuseOr(&w.given, inputs[0], w.given.objectFor(inputs[0].words[0]), compile)
}

// reuseOr takes an object from another copy of the project that compiled the same text, or else compiles it.
func (w *wrapper) reuseOr(c *command, source argument, object string, compile func() error) error {
	key := w.objectKey(c, source)
	if compiled := loadUnit(w.Cache, key); compiled != nil {
		return os.WriteFile(object, compiled.Object, 0o666)
	}
	// An object that gcc made in clang's place would hide that from the next build.
	if err := compile(); err != nil || key == "" || w.swapped.Load() {
		return err
	}
	// An output such as /dev/null gives nothing back.
	if content, err := os.ReadFile(object); err == nil && len(content) > 0 {
		(&compiledUnit{Object: content}).store(w.Cache, key)
	}
	return nil
}

// objectKey is empty for a source that must be compiled each time. The copy's own path counts
// only where the program can see it: in its text, but not in line markers or flags.
func (w *wrapper) objectKey(c *command, source argument) string {
	if w.Mode < withOpenMP || w.Cache == "" || source.isAssembly() || source.words[0] == "-" ||
		slices.ContainsFunc(c.line(), func(flag string) bool { return hasAnyPrefix(flag, sideFilePrefixes) }) {
		return ""
	}
	var text bytes.Buffer
	flags := slices.Concat(c.input(source), w.modeFlags(c))
	if w.run(w.driver, append(slices.Clip(flags), "-w", "-E", "-o", "-"), nil, &text, nil) != nil || readPreprocessed(text.Bytes(), nil).opaque {
		return ""
	}
	prefix := scratch.Prefix(w.Dir)
	if bytes.Contains(text.Bytes(), []byte("__builtin_FILE")) || bytes.Contains(text.Bytes(), []byte("__builtin_source_location")) {
		prefix = "\x00"
	}
	dir, _ := os.Getwd() // The text and the flags tell sources apart without it.
	account := slices.Concat([]string{w.driver, dir}, c.words(compileFlag), w.modeFlags(c), []string{source.language})
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, strings.ReplaceAll(fmt.Sprintf("%q", account), prefix, "")) // a hash cannot fail
	for line := range bytes.Lines(text.Bytes()) {
		if bytes.HasPrefix(line, []byte("# ")) {
			line = bytes.ReplaceAll(line, []byte(prefix), nil)
		}
		digest.Write(line)
	}
	return hex.EncodeToString(digest.Sum(nil))
}
