package wrapper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestResponseFileQuoting(t *testing.T) {
	got := splitResponse(` -DA="x y"  'it\'s' a\ b` + "\r\n\t''")
	if want := []string{"-DA=x y", "it's", "a b", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestResponseFileThatNamesItself(t *testing.T) {
	file := filepath.Join(t.TempDir(), "loop")
	if err := os.WriteFile(file, []byte("-c @"+file), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := expandResponseFiles([]string{"@" + file}); err == nil || !strings.Contains(err.Error(), "names itself") {
		t.Errorf("got %v", err)
	}
}

func FuzzResponseFilesRoundTrip(f *testing.F) {
	f.Add(`a "b c" 'd\'' \`)
	f.Fuzz(func(t *testing.T, text string) {
		words := splitResponse(text)
		if again := splitResponse(joinResponse(words)); !slices.Equal(again, words) {
			t.Fatalf("%q became %q", words, again)
		}
	})
}

func FuzzLineMarkersNameFilesOnce(f *testing.F) {
	f.Add("# 1 \"caf\\303\\251 \\\"x\\\".h\" 1\n# 2 \"")
	f.Fuzz(func(t *testing.T, text string) {
		if once, twice := readPreprocessed([]byte(text), nil), readPreprocessed([]byte(text+"\n"+text), nil); !slices.Equal(once.files, twice.files) {
			t.Fatalf("%q differ from %q", once.files, twice.files)
		}
	})
}

func TestUnitsWithUnseenInputsHaveNoKey(t *testing.T) {
	const marker = "# 1 \"<built-in>\"\n"
	key := func(text string, flags ...string) string {
		return readPreprocessed([]byte(text), nil).key(&Unit{Flags: flags}, "/")
	}
	if key(marker) == "" || key(marker+`asm(".incbin \"x\"");`) != "" || key(marker, "-fplugin=x.so") != "" || key("int x;") != "" {
		t.Error("only a unit whose inputs are all known may be cached")
	}
}
