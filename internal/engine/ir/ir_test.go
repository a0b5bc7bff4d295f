package ir

import (
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/source"
)

func sample(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/sample.ll")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parseSample(t *testing.T) (*Module, *Function) {
	t.Helper()
	m, err := Parse(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	return m, m.Symbol("sum alias").Function
}

func TestGlobalsAndTypes(t *testing.T) {
	m, f := parseSample(t)
	if text, ok := m.Symbol(".str").StringValue(); !ok || text != "a\"b\n" {
		t.Errorf("the string is %q", text)
	}
	pair := m.Symbol("pairs").Type.Elem
	if pair.Size != 24 || !slices.Equal(pair.Offsets, []int64{0, 8, 16}) || pair.Fields[2].Size != 5 {
		t.Errorf("the struct is %+v", pair)
	}
	if !m.Symbol("own").ThreadLocal || m.Symbol("own").Defined || f.Name != "sum" || !f.Has("nounwind") || f.Params[1].ByValue != pair {
		t.Errorf("got %+v and %+v", m.Symbol("own"), f)
	}
}

func TestInstructions(t *testing.T) {
	m, f := parseSample(t)
	named := f.Body().byName
	if address := named["%field"].Args[0]; address.Global != m.Symbol("pairs") || address.Int != 56 || named["%field"].Type.Text != "double" {
		t.Errorf("the constant address is %+v", address)
	}
	if call := named["%call"]; call.CalleeName() != "use" || len(call.Targets) != 2 || call.Args[0].Instr != named["%kept"] || call.Args[1].Int != -3 {
		t.Errorf("the invoke is %+v", call)
	}
	if !named["%i"].Register || named["%kept"].Register || named["%odd"].Op != Unknown || named["%odd"].Args[0].Instr != named["%kept"] {
		t.Error("registers or the unknown instruction are misread")
	}
	if cases := f.Body().Blocks[2].Terminator(); cases.Op != Switch || len(cases.Targets) != 3 || cases.Args[2].Int != 7 {
		t.Errorf("the switch is %+v", cases)
	}
}

func TestLoopsAndDebugInformation(t *testing.T) {
	_, f := parseSample(t)
	body := f.Body()
	if len(body.Loops) != 1 {
		t.Fatalf("%d loops", len(body.Loops))
	}
	loop := body.Loops[0]
	if loop.Header.Name != "for.cond" || len(loop.Blocks) != 4 || loop.Start != source.At("/src/é.c", 3, 5) || loop.End.Line != 6 {
		t.Errorf("the loop is %+v", loop)
	}
	for name, want := range map[string]string{"%i": "i", "%kept": "kept"} { // one record, one intrinsic
		if v := f.Variable(name); v == nil || v.Name != want || v.Type.Kind != Unsigned || v.Type.Size != 4 {
			t.Errorf("%s is %+v", name, v)
		}
	}
	if name := f.QualifiedName(); name != "maths::sum" {
		t.Errorf("the function is %q", name)
	}
}

func TestTemplateArgumentsAreCut(t *testing.T) {
	for name, want := range map[string]string{
		"max<int>": "max", "operator<": "operator<", "operator<<": "operator<<", "operator<<int>": "operator<",
		"operator<< <char>": "operator<<", "operator<=<T>": "operator<=", "operator()<a<b> >": "operator()",
	} {
		if got := withoutTemplateArguments(name); got != want {
			t.Errorf("%q becomes %q, want %q", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Add("define void @f() {\n  %a = getelementptr i8, ptr %a, i64 1\n  store i8 0, ptr %a\n  br label %x\n}\n")
	f.Add("%t = type { %t }\n@g = global " + strings.Repeat("[1 x ", 2000))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		if strings.Join(m.Lines, "\n") != text {
			t.Fatal("the lines are not the text")
		}
		m.Files()
		for _, g := range m.Globals {
			g.Mentions()
			g.StringValue()
			g.Variable()
			g.Type.MemberOffset(9)
		}
		for _, function := range m.Functions {
			checkBody(t, function)
		}
	})
}

func checkBody(t *testing.T, f *Function) {
	f.QualifiedName()
	for i, in := range f.Body().Instrs {
		if in.Index != i || len(in.Args) < leastOperands[in.Op] {
			t.Fatalf("instruction %d is %+v", i, in)
		}
		in.Location()
		in.Value().Base()
		if in.Op == GEP {
			in.Steps()
		}
		if v := f.Variable(in.Name); v != nil {
			v.Type.Innermost().MemberAt(0)
		}
	}
	for _, loop := range f.Body().Loops {
		for _, block := range loop.Blocks {
			if !loop.Header.Dominates(block) || !loop.Contains(block) {
				t.Fatalf("block %s is not in the loop at %s", block.Name, loop.Header.Name)
			}
		}
	}
}
