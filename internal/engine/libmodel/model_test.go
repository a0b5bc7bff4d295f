package libmodel

import (
	"fmt"
	"strings"
	"testing"

	"lathe/internal/engine/ir"
)

// modelOf describes the accesses of one call, given as IR, whose format string is @format.
func modelOf(t *testing.T, format, callee, args string) string {
	t.Helper()
	m, err := ir.Parse(fmt.Sprintf("@format = constant [9 x i8] c\"%s\\00\"\ndeclare i32 @%s(...)\n"+
		"define void @f(ptr %%p, i64 %%n) {\n  %%r = call i32 @%[2]s(%s)\n  ret void\n}\n", format, callee, args))
	if err != nil {
		t.Fatal(err)
	}
	model := For(m.Symbol("f").Function.Body().Instrs[0])
	if model == nil {
		return "unknown"
	}
	var words []string
	for _, a := range model.Accesses {
		word := map[bool]string{false: "r", true: "w"}[a.Write] + fmt.Sprint(a.Arg, "=")
		switch a.Size.Measure {
		case String:
			word += "s"
		case Unmeasured:
			word += "?"
		}
		if a.Size.Arg != None {
			word += fmt.Sprint("a", a.Size.Arg)
		} else if a.Size.Bytes != 0 {
			word += fmt.Sprint(a.Size.Bytes)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestCalls(t *testing.T) {
	for _, c := range []struct{ format, callee, args, want string }{
		{"", "sqrtf", "float 1.0", ""},
		{"", "llvm.fabs.f64", "double 1.0", ""},
		{"", "llvm.masked.store.v4f32.p0", "ptr %p", "unknown"},
		{"", "memcmp", "ptr %p, ptr %p, i64 %n", "r0=a2 r1=a2"},
		{"", "strlen", "i64 %n", "unknown"}, // the project's own function of that name
		{"", "frobnicate", "", "unknown"},
		{"%d%%%.*s %p %.3s", "sprintf", "ptr %p, ptr @format, i32 1, i32 2, ptr %p, ptr %p, ptr %p", "r4=sa3 r6=s3 r1=s w0=s"},
		{"%n", "sprintf", "ptr %p, ptr @format, ptr %p", "r2=? w2=? r1=s w0=s"},
		{"%s", "sprintf", "ptr %p, ptr @format, i32 1", "unknown"},
		{"", "sprintf", "ptr %p, ptr %p, ptr %p", "r2=? w2=? r1=s w0=s"},
		{"%2$s %1$s", "printf", "ptr @format, ptr %p, ptr %p", "r2=? r1=? r0=s"},
		{"", "setvbuf", "ptr %p, ptr %p, i32 0, i64 %n", "r1=? w1=? r0=? w0=?"},
		{"", "sprintf", "ptr %p, ptr %p, i32 1", "r1=s w0=s"},
		{"%hd %*d %lf %7[^]x] %3c", "__isoc99_sscanf", "ptr %p, ptr @format, ptr %p, ptr %p, ptr %p, ptr %p", "w2=2 w3=8 w4=s8 w5=3 r0=s4096 r1=s"},
	} {
		if got := modelOf(t, c.format, c.callee, c.args); got != c.want {
			t.Errorf("%s(%s) with %q is %q, want %q", c.callee, c.args, c.format, got, c.want)
		}
	}
}

func TestNoNameIsListedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, group := range groups {
		for _, row := range group.rows {
			for _, name := range strings.Fields(row.names) {
				if seen[name] {
					t.Errorf("%s is listed twice", name)
				}
				seen[name] = true
			}
		}
	}
}

func FuzzFormats(f *testing.F) {
	f.Add("%-*.*s %5[a-z] %lld %")
	f.Fuzz(func(t *testing.T, format string) {
		for _, parse := range []func(string, int) ([]Access, bool){printAccesses, scanAccesses} {
			accesses, _ := parse(format, 1)
			for i, a := range accesses {
				if a.Arg < 1 || i > 0 && a.Arg <= accesses[i-1].Arg {
					t.Fatalf("%q yields %+v", format, accesses)
				}
			}
		}
	})
}
