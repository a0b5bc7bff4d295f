package buildadvice

import (
	"strings"
	"testing"

	"lathe/internal/source"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
)

func TestAdviceNamesCommandsThatTheFlagsMiss(t *testing.T) {
	const makefile = "p: a.o b.o\n\t$(CC) a.o b.o -o p\na.o:\n\t$(CC) -c a.c \\\n\t$(CFLAGS)\nb.o:\n\t@gcc -c b.c\nclean:\n\trm p\ninclude more.mk\n"
	got := For(pt.New(t, map[string]string{"Makefile": makefile}, "true", "true"), []patch.Patch{{Span: source.Span{Position: source.At("a.c", 1, 1)}}}).String()
	if !strings.Contains(got, "reaches line 2, 7.") {
		t.Error(got)
	}
}

func TestAdviceFitsTheBuild(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"target_link_libraries(sim PRIVATE OpenMP::OpenMP_C)": {"CMakeLists.txt": "add_executable(sim a.c)"},
		"To add `CFLAGS += -fopenmp` and":                     {"Makefile": "a: a.o"},
		"in Makefile, `CFLAGS += -fopenmp`":                   {"Makefile": "include rules.mk"},
		"Makefile names OpenMP already":                       {"Makefile": "CFLAGS += -fopenmp"},
		"CMakeLists.txt names OpenMP already":                 {"CMakeLists.txt": "add_compile_options(-fopenmp)"},
		"needs -fopenmp":                                      nil,
	} {
		if got := For(pt.New(t, files, "true", "true"), []patch.Patch{{Span: source.Span{Position: source.At("a.c", 1, 1)}}}).String(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
