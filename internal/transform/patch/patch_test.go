package patch

import (
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
)

// mark stands before each loop of a test source, and is removed from it.
const mark = "§"

// parse returns a source and its marked loops. A loop ends at the first "}" or, without one, on its own line.
func parse(marked string, pragma verdict.Pragma) (*Source, []verdict.Loop) {
	parts := strings.Split(marked, mark)
	source := NewSource([]byte(strings.Join(parts, "")))
	var loops []verdict.Loop
	offset := 0
	for _, part := range parts[:len(parts)-1] {
		offset += len(part)
		loops = append(loops, verdict.Loop{
			Span: spanAt(source, "a.c", offset), Pragma: &pragma,
		})
	}
	return source, loops
}

func patchesOf(t *testing.T, source *Source, loops []verdict.Loop) []Patch {
	t.Helper()
	var patches []Patch
	for i, loop := range loops {
		p, refusal := source.Patch(loop)
		if refusal != nil {
			t.Fatalf("refused in %q: %s", source.Text, refusal.Message)
		}
		p.ID = i + 1
		patches = append(patches, p)
	}
	return patches
}

func TestPlacement(t *testing.T) {
	for name, c := range map[string]struct{ source, prelude, want string }{
		"tabs":                   {"{\n\t§for (;;) f();\n}\n", "", "{\n\tP\n\tfor (;;) f();\n}\n"},
		"BOM, CRLF, no newline":  {"\ufeff{\r\n  §for (;;) f(); }", "", "\ufeff{\r\n  P\r\n  for (;;) f(); }"},
		"Latin-1":                {"// caf\xe9\n§for (;;);\n", "", "// caf\xe9\nP\nfor (;;);\n"},
		"after an if":            {"  if (a) §for (;;) f();\n", "", "  if (a) \n  P\n  for (;;) f();\n"},
		"after a label":          {"again: §for (;;);\n", "", "again: \nP\nfor (;;);\n"},
		"after a comment":        {"/* a\n */ §for (;;);\n", "", "/* a\n */ \n P\n for (;;);\n"},
		"after a continuation":   {"a = 1; \\\n §for (;;);\n", "", "a = 1; \\\n \n P\n for (;;);\n"},
		"after another pragma":   {"#pragma scop\n§for (;;);\n", "", "#pragma scop\nP\nfor (;;);\n"},
		"after a raw string":     {"s = R\"x(\"/*)x\";\n§REPEAT(i) f();\n", "", "s = R\"x(\"/*)x\";\nP\nREPEAT(i) f();\n"},
		"after digit separators": {"n = 1'000; §for (;;);\n", "", "n = 1'000; \nP\nfor (;;);\n"},
		"with a prelude":         {"{\n §for (;;);\n}\n", "i = 0;", "{\n i = 0;\n P\n for (;;);\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			source, loops := parse(c.source, verdict.Pragma{Clauses: []string{"private(j)"}, Prelude: c.prelude})
			patches := patchesOf(t, source, loops)
			want := strings.Replace(c.want, "P", "#pragma omp parallel for private(j)", 1)
			if got := string(pt.Must(source.Render(patches...))); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			dir := pt.Dir(t, map[string]string{"a.c": source.Text, "diff": pt.Must(source.Diff(patches...))})
			if got := pt.Shell(t, pt.Env(t), dir, "patch --binary -sp1 <diff; cat a.c"); got != want {
				t.Errorf("the diff gives %q, want %q", got, want)
			}
		})
	}
}

func TestRefusedPlacement(t *testing.T) {
	for _, c := range []struct{ source, prelude, want string }{
		{"#define LOOP \\\n §for (;;)\n", "", "does not spell"},
		{"// note \\\n §for (;;);\n", "", "does not spell"},
		{"#pragma GCC ivdep\n§for (;;);\n", "", "ivdep"},
		{"_Pragma(\"unroll 4\") §for (;;);\n", "", "unroll"},
		{"#ifdef _OPENMP\n#  pragma omp parallel for\n#endif\n§for (;;);\n", "", "line 2 already"},
		{"if (a)\n §for (;;);\n", "i = 0;", "no statement can be added"},
	} {
		source, loops := parse(c.source, verdict.Pragma{Prelude: c.prelude})
		if _, refusal := source.Patch(loops[0]); refusal == nil || !strings.Contains(refusal.Message, c.want) {
			t.Errorf("%q: got %+v, want %q", c.source, refusal, c.want)
		}
	}
}

func TestCheckBlamesOnlyTheFaultyPatch(t *testing.T) {
	const loop = "  §for (int i = 0; i < 9; i++) { a[i] = i; }\n"
	const onlyClang = "#ifdef __clang__\n  int scratch = 0;\n#endif\n"
	source, loops := parse("void f(int *a) {\n"+onlyClang+strings.Repeat(loop, 5)+"}\n", verdict.Pragma{})
	loops[1].Pragma = &verdict.Pragma{Clauses: []string{"private(missing)"}}
	loops[4].Pragma = &verdict.Pragma{Clauses: []string{"private(scratch)"}}
	patches := patchesOf(t, source, loops)

	p := pt.New(t, map[string]string{"a.c": source.Text}, "true", "true")
	scratch := pt.Must(scratch.New(t.Context(), p, "run", nil))
	defer scratch.Remove()
	checker := Checker{Scratch: scratch, Clang: pt.Must(toolchain.FindClang(t.Context(), p.Env, "")), Env: p.Env, Sources: map[string]*Source{"a.c": source}}
	unit := Unit{Source: scratch.Root + "/a.c", Dir: scratch.Root, Patches: patches}

	refusals := pt.Must(checker.Check(t.Context(), []Unit{unit}))
	if len(refusals) != 2 || !strings.Contains(refusals[patches[1]].Message, "undeclared identifier 'missing'") ||
		!strings.Contains(refusals[patches[4]].Message, "with gcc") {
		t.Errorf("got %+v", refusals)
	}
	// gcc has no say about a unit that it cannot compile at all.
	unit.Flags = []string{"-fblocks"}
	if refusals := pt.Must(checker.Check(t.Context(), []Unit{unit})); len(refusals) != 1 || refusals[patches[1]] == nil {
		t.Errorf("with a flag that gcc lacks: got %+v", refusals)
	}
}

// FuzzPatch checks that in any text, a patch that is placed comes off without a trace.
// spanAt returns the code from an offset to the line of the next closing brace.
func spanAt(s *Source, file string, offset int) source.Span {
	return source.Span{Position: source.At(file, s.Line(offset), s.Column(offset)), EndLine: s.Line(offset + max(0, strings.Index(s.Text[offset:], "}")))}
}

func FuzzPatch(f *testing.F) {
	f.Add("{\n\tfor (;;) f();\n}", uint(1))
	f.Add("\ufeffa; for (;;) /* x */ \\\r\n b; R\"(\n)\" 'c' // d\n#if 0\nfor", uint(2))
	f.Fuzz(func(t *testing.T, text string, choice uint) {
		source := NewSource([]byte(text))
		if len(source.Tokens) == 0 {
			return
		}
		offset := source.Tokens[choice%uint(len(source.Tokens))].Start
		p, refusal := source.Patch(verdict.Loop{Span: spanAt(source, "a.c", offset), Pragma: &verdict.Pragma{}})
		if refusal != nil {
			return
		}
		tree := treeInMemory(map[string]string{"a.c": text})
		if err := tree.Apply(p); err != nil {
			t.Fatal(err)
		}
		patched := tree.files["a.c"].result()
		if err := tree.Rollback(p.ID); err != nil || patched == text || tree.files["a.c"].result() != text {
			t.Fatalf("%q came back as %q, %v", patched, tree.files["a.c"].result(), err)
		}
	})
}

// treeInMemory is for tests that never commit.
func treeInMemory(files map[string]string) *Tree {
	t := &Tree{
		ledger: &ledger{Bases: map[string]base{}}, files: map[string]*file{}, bases: map[string]*Source{},
		present: map[int][]*presence{}, parallelFiles: []string{},
	}
	for name, text := range files {
		t.files[name] = newFile(name, text)
		t.bases[t.files[name].source().hash] = t.files[name].source()
	}
	return t
}
