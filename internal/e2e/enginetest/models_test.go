package enginetest

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"lathe/internal/engine/libmodel"
)

func TestModelsCoverWhatTheRealLibraryTouches(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for _, name := range []string{"guard.h", "guard.c", "calls.c", "calls.cpp"} {
		files[name] = string(must(os.ReadFile("testdata/models/" + name))(t))
	}
	p := newProject(t, files)
	p.shell(p.env, p.clang.CC+" -c guard.c")
	const flags = " -w -fno-builtin guard.o -Wl,--wrap=__lathe_read,--wrap=__lathe_write -o prog -lm; ./prog\n"
	p.instrumented("$CC calls.c" + flags + "$CXX -std=c++17 calls.cpp" + flags)

	// These end the program, or are not in every C library, or are another name for one that is checked.
	unchecked := []string{"err", "errx", "strlcpy", "strlcat", "__xpg_strerror_r"}
	for _, name := range libmodel.MeasuredFunctions() {
		if !slices.Contains(unchecked, name) && !regexp.MustCompile(`\b`+name+`\(`).MatchString(files["calls.c"]) {
			t.Errorf("calls.c does not check %s", name)
		}
	}
}
