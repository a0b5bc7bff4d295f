package asm

import (
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/buildlog"
	pt "lathe/internal/testutil/projecttest"
)

func keepName(file string) string { return file }

// The same declarations, compiled for both ABIs, must get the same names from the two demanglers.
func TestMSVCNamesReadLikeItaniumOnes(t *testing.T) {
	t.Parallel()
	const code = `namespace outer { namespace inner {
enum class Mode { on }; union Bits { int i; };
template <class T, int N> struct Row { void fill(T, const Row &); };
template <class T, int N> void Row<T, N>::fill(T, const Row &) {}
template struct Row<Row<const char *, -3>, 200>;
struct Shape { Shape(int); ~Shape(); static Shape *make(Mode, Bits *, Bits *); int area() const; void take() &&; operator bool() const; bool operator<(const Shape &); Shape &operator+=(Shape &&); };
Shape::Shape(int) {} Shape::~Shape() {} Shape *Shape::make(Mode, Bits *, Bits *) { return 0; } int Shape::area() const { return 0; } void Shape::take() && {}
Shape::operator bool() const { return true; } bool Shape::operator<(const Shape &) { return true; } Shape &Shape::operator+=(Shape &&) { return *this; }
int counter = 1;
} }
void numbers(signed char, unsigned short, unsigned, long, unsigned long long, float, long double, bool, wchar_t, char16_t) {}
void pointers(const volatile int *, char **, const char *const *, void *, int (*)(double, char *), int (&)[3][4], decltype(nullptr), ...) {}
outer::inner::Mode byValue(outer::inner::Mode m) noexcept { return m; }
`
	c := newCaller(t, off, nil)
	labels := func(options string) (names []string) {
		text := pt.Must(Get(t.Context(), c, Request{Code: code, Options: options, Compiler: newestClang(c.Env)}))
		for text := range strings.SplitSeq(text, "\n") {
			if label := labelOf(text); label != "" && !isLocalLabel(label) {
				names = append(names, label)
			}
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	if microsoft, itanium := labels("/O1 /std:c++17"), labels("-O1 -std=c++17"); !slices.Equal(microsoft, itanium) || len(itanium) != 13 {
		t.Errorf("the names differ:\n%s\n\n%s", strings.Join(microsoft, "\n"), strings.Join(itanium, "\n"))
	}
}

func TestJoinedOptionsSplitBack(t *testing.T) {
	roundTrip := func(words []string, marks []uint8) bool {
		for _, mark := range marks {
			words = append(words, "-D="+string(rune(mark%128))+"x")
		}
		back, err := shellquote.Split(joinOptions([]option{words}))
		return err == nil && slices.Equal(back, words)
	}
	pt.Check(t, quick.Check(roundTrip, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}

func TestOlderRustRemarks(t *testing.T) {
	got, _ := readRemark("note: optimization missed for loop-vectorize at a.rs:3:9: loop not vectorized", keepName)
	if got != (remark{place{"a.rs", 3}, clangRefusal}) {
		t.Errorf("read %+v", got)
	}
}

const rawSample = `	.file 1 "/a" "b.c"
	.globl	_Z1fi
_Z1fi:
	.loc 1 2 3
	lea	rax, .L4[rip]
	.section .rodata
.L4:	.long	.L5-.L4
	.text
.L5:
1:	call "?g@@YAHH@Z"
	.cv_file 1 "a" "00" 1
	.cv_loc 0 1 2 3
	.section .debug_info
	.string "x"
`

func FuzzListing(f *testing.F) {
	f.Add(rawSample, "f")
	f.Add("f:\n.L1:\n dec eax\n jne .L1\n jmp rax\n", "f")
	f.Add("x$ = 8\nint f(int) PROC\n        ret 0\nint f(int) ENDP\n", "f(int)")
	f.Fuzz(func(t *testing.T, raw, wanted string) {
		var verbatim []line
		for text := range strings.SplitSeq(raw, "\n") {
			verbatim = append(verbatim, line{text: text})
		}
		for _, lines := range [][]line{clean(raw, keepName), verbatim} {
			whole, part := newView(compilation{lines: lines}, ""), newView(compilation{lines: lines}, wanted)
			if len(whole.text(nil)) != len(lines) || len(part.text(nil)) > len(lines) || diff(whole, whole, nil) != nil {
				t.Errorf("%d lines became %q and %q", len(lines), whole.text(nil), part.text(nil))
			}
			for _, loop := range innermostLoops(whole.blocks) {
				if text, _ := loop.assemblable(); len(loop.instructions) > len(lines) || strings.Count(text, "\n") > len(lines) {
					t.Errorf("a loop is longer than its listing: %q", text)
				}
			}
		}
	})
}

func FuzzMSVCName(f *testing.F) {
	for _, seed := range []string{"?f@A@n@@QEAAHN@Z", "??$g@U?$B@H$0?2@@@@YAXP6AHN@ZAEAY123H0ZZ", "??R<lambda_1>@?0??f@@YAXXZ@QEBA?A?<auto>@@XZ", "??1A@?A0x12@@UEAA@XZ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		if name, ok := demangleMSVC(symbol); ok && (name == "" || len(name) > maxNameLength*maxNameLength) {
			t.Errorf("%q became %d bytes", symbol, len(name))
		}
	})
}

func FuzzCompilerOutput(f *testing.F) {
	f.Add("a.c(2,3): error C1: x\na.c:4:5: missed: couldn't vectorize loop\na.c:4:5: remark: vectorized loop [-Rpass=x]\n\nerror[E1]: y\n --> a.rs:1:2\n")
	f.Fuzz(func(t *testing.T, printed string) {
		for _, l := range []language{cxx, rust} {
			c := compilation{failed: true}
			c.readOutput(printed, l, buildlog.Paths{}, keepName)
			if size := len(describeFailure(c)); size > (maxErrors+1)*maxDiagnostic || len(describeRemarks(loopRemarks(c.remarks), "a")) > maxRemarks+1 {
				t.Errorf("the answer has %d bytes", size)
			}
		}
	})
}

func FuzzOptions(f *testing.F) {
	f.Add("-O2 -I inc -D X=1 /std:c++17 -C opt-level=3 -include")
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []dialect{gnuDialect, msvcDialect, rustDialect} {
			admitted, _ := d.sift(strings.Fields(text), "/dir")
			translateMSVC(admitted)
			if slices.ContainsFunc(slices.Concat(admitted...), func(word string) bool { return hasPrefix(word, "@") }) {
				t.Errorf("%q has a response file", admitted)
			}
		}
	})
}

func BenchmarkCleanAndNarrow(b *testing.B) {
	var raw strings.Builder
	for i := range 10_000 {
		raw.WriteString(strings.NewReplacer("_Z1fi", fmt.Sprintf("_Z6f%05di", i), ".L", fmt.Sprint(".L", i, "_")).Replace(rawSample) + "\t.text\n")
	}
	b.SetBytes(int64(raw.Len()))
	for b.Loop() {
		newView(compilation{lines: clean(raw.String(), keepName)}, "f00007")
	}
}
