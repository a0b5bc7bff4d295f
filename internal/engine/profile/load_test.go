package profile

import (
	"encoding/binary"
	"errors"
	"testing"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
)

// The function's sites are: 0 itself, 1 the call, 2 the load and 3 the store.
const recursive = `define void @f(ptr %p) {
  %v = load i32, ptr %p
  call void @f(ptr %p)
  store i32 %v, ptr %p
  ret void
}
`

func encode(t testing.TB, records ...record) []byte {
	data, err := binary.Append(nil, binary.NativeEndian, records)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// runAt is one process's profile, with its sites numbered from first.
func runAt(t testing.TB, first uint64) []byte {
	return encode(t,
		record{recordDependency, [5]uint64{uint64(WAR), first + 2, first + 3, first}},
		record{recordContext, [5]uint64{first, 7, 0, rootCall, 3}},
		record{recordCallee, [5]uint64{first + 1, first}},
		record{Kind: recordEnd})
}

func oneModule(t testing.TB) *merger {
	module, err := ir.Parse(recursive)
	if err != nil {
		t.Fatal(err)
	}
	m := newMerger("")
	m.modules[7] = &Module{Module: module, plans: map[*ir.Function]*probe.Plan{}}
	return m
}

func TestRunsMergeWhateverTheirSiteNumbers(t *testing.T) {
	m := oneModule(t)
	if err := errors.Join(m.addRun(runAt(t, 2)), m.addRun(runAt(t, 40))); err != nil {
		t.Fatal(err)
	}
	if len(m.Contexts) != 1 || m.Contexts[0].Entries != 6 || !m.Contexts[0].Recursive || len(m.Dependencies) != 1 {
		t.Fatalf("got %+v", m.Profile)
	}
	if d := m.Dependencies[0]; d.Source.Instr.Op != ir.Load || d.Sink.Instr.Op != ir.Store || d.Recursion != m.Contexts[0] {
		t.Errorf("got %+v", d)
	}
}

func TestDamagedRunsAreErrors(t *testing.T) {
	whole := runAt(t, 2)
	for _, c := range []struct {
		data []byte
		want error
	}{
		{nil, ErrCutShort},
		{whole[:len(whole)-1], ErrCutShort},
		{encode(t, record{recordContext, [5]uint64{2, 8, 0, rootCall}}, record{Kind: recordEnd}), errCorrupt},
	} {
		if err := oneModule(t).addRun(c.data); !errors.Is(err, c.want) {
			t.Errorf("%d bytes give %v, want %v", len(c.data), err, c.want)
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add(runAt(f, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := oneModule(t)
		if m.addRun(data) != nil {
			return
		}
		for _, d := range m.Dependencies {
			if d.Sink.Context == nil || d.Sink.Instr == nil || d.Type.String() == "" {
				t.Fatalf("got %+v", d)
			}
		}
	})
}
