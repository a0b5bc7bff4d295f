package wrapper

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/base/disk"
)

// portableFlag matches what clang is known to take, so that most builds need no trial.
var portableFlag = regexp.MustCompile(`^-([IDULlWMX]|O[0-3s]?$|g[0-3]?$|i(nclude|macros|system|quote|dirafter)|std=(c|gnu)(\+\+)?(89|9.|03|1.|20)$|` +
	`f(PI[CE]|pi[ce]|openmp)$|(w|E|S|r|s|v|###|-version|pthread|shared|static|rdynamic|pedantic|fsyntax-only)$|-?print-|dump)`)

// draftStandards are the names that every supported clang knows.
var draftStandards = strings.NewReplacer("++23", "++2b", "=c23", "=c2x", "=gnu23", "=gnu2x")

// dropGCCFlags removes the flags that gcc takes and clang does not. The compilers are asked, since no
// list would stay complete. A flag that both refuse stays, and is the user's error.
func (w *wrapper) dropGCCFlags() {
	var doubtful [][]string
	for _, a := range w.arguments {
		if strings.HasPrefix(a.words[0], "-std=") {
			a.words[0] = draftStandards.Replace(a.words[0])
		}
		if a.isFlag() && !portableFlag.MatchString(a.words[0]) {
			doubtful = append(doubtful, a.words)
		}
	}
	if len(doubtful) == 0 || w.gcc == "" {
		return
	}
	question, _ := json.Marshal([]any{w.driver, w.language(), doubtful}) // Strings always encode.
	memo := filepath.Join(w.Dir, "flags-"+disk.Hash(question))
	var dropped [][]string
	if answer, err := os.ReadFile(memo); err != nil || json.Unmarshal(answer, &dropped) != nil {
		dropped = w.gccOnly(doubtful)
		answer, _ = json.Marshal(dropped)
		_ = os.WriteFile(memo, answer, 0o600) // The next wrapper can ask again.
	}
	w.arguments = slices.DeleteFunc(w.arguments, func(a argument) bool {
		return slices.ContainsFunc(dropped, func(words []string) bool { return slices.Equal(words, a.words) })
	})
}

func (w *wrapper) gccOnly(flags [][]string) (dropped [][]string) {
	accepts := func(compiler string, flags ...[]string) bool {
		// Some flags write files beside the output, so this runs in lathe's own folder.
		trial := w.process(compiler, append(slices.Concat(flags...), "-w", "-fsyntax-only", "-x", w.language(), os.DevNull))
		trial.Dir = w.Dir
		return trial.Run() == nil
	}
	if accepts(w.driver, flags...) {
		return nil
	}
	var kept []string
	for _, flag := range flags {
		if accepts(w.driver, kept, flag) {
			kept = append(kept, flag...)
		} else if accepts(w.gcc, flag) || accepts(w.gcc, flags...) {
			dropped = append(dropped, flag)
		}
	}
	return dropped
}

// language is that of the command's first source.
func (w *wrapper) language() string {
	for _, a := range w.arguments {
		if a.role == sourceInput && !a.isAssembly() {
			return a.language
		}
	}
	if w.isCXX {
		return "c++"
	}
	return "c"
}
