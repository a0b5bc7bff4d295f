package hotspot

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"lathe/internal/source"
)

func region(name string, line, column, endLine int) Region {
	return Region{Span: source.Span{Position: source.At("a.c", line, column), EndLine: endLine}, Function: name}
}

func TestRegionsAreChargedOncePerSampleAndClassified(t *testing.T) {
	regions := []Region{
		region("grows", 1, 0, 9), region("", 3, 20, 5), region("constant", 10, 0, 19),
		region("small", 20, 0, 29), region("tiny", 30, 0, 39), region("idle", 40, 0, 49),
	}
	at := func(seconds float64, line, column int) Sample {
		// Twice, as in a recursion.
		return Sample{seconds, []source.Position{source.At("a.c", line, column), source.At("a.c", line, column+1), source.At("b.c", 45, 1)}}
	}
	small := Run{[]Sample{at(2, 4, 1), at(20, 10, 1), at(0.02, 20, 1), at(0.2, 30, 1)}, 2}
	large := Run{[]Sample{at(19, 4, 1), at(1, 3, 5), at(10, 10, 1), at(1, 20, 1), at(0.1, 30, 1)}, 1}
	var got []string
	for _, r := range Time(regions, []Run{small, large}) {
		got = append(got, fmt.Sprintf("%d %s %v %.2f", r.Line, r.Hotness, r.Amounts, r.Share))
	}
	want := []string{"1 YES [1 20] 0.64", "3 YES [1 19] 0.61", "10 MAYBE [10 10] 0.32", "20 MAYBE [0.01 1] 0.03", "30 NO [0.1 0.1] 0.00"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.NativeEndian.AppendUint64(data, value)
	}
	return data
}

func TestARecordThatIsCutShortEndsTheFile(t *testing.T) {
	data := slices.Concat(words(moduleRecord, 6, 10, 20, 30), []byte("/prog\x00\x00\x00"), words(sampleRecord, 4, 5, 25, sampleRecord, 9, 1))
	modules, stacks := parse(data)
	if !slices.Equal(modules, []module{{10, 20, 30, "/prog"}}) || len(stacks) != 1 || !slices.Equal(stacks[0], []uint64{5, 25}) {
		t.Errorf("got %v and %v", modules, stacks)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(words(moduleRecord, 6, 1, 2, 3, 4, sampleRecord, 3, 5))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, stacks := parse(data); slices.ContainsFunc(stacks, func(stack []uint64) bool { return len(stack) == 0 }) {
			t.Fatal("a stack lacks its time")
		}
	})
}
