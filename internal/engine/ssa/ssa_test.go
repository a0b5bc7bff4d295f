package ssa

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/ir"
)

func randomFunction(random *rand.Rand) string {
	var text strings.Builder
	blocks := 2 + random.IntN(8)
	text.WriteString("define void @f(i1 %c) {\nentry:\n  %x = alloca i32\n  br label %b0\n")
	for b := range blocks {
		fmt.Fprintf(&text, "b%d:\n", b)
		for i := range random.IntN(4) {
			if random.IntN(3) == 0 {
				text.WriteString("  store i32 1, ptr %x\n")
			} else {
				fmt.Fprintf(&text, "  %%v%d.%d = load i32, ptr %%x\n", b, i)
			}
		}
		fmt.Fprintf(&text, "  br i1 %%c, label %%b%d, label %%b%d\n", random.IntN(blocks), random.IntN(blocks))
	}
	return text.String() + "}\n"
}

// searchStores walks back along every path.
func searchStores(load *ir.Instr) (stores map[*ir.Instr]bool, reachesEntry bool) {
	stores = map[*ir.Instr]bool{}
	scan := func(block *ir.Block, before int) []*ir.Block {
		for _, in := range slices.Backward(block.Instrs) {
			if in.Op == ir.Store && in.Index < before {
				stores[in] = true
				return nil
			}
		}
		reachesEntry = reachesEntry || block.Index == 0
		return slices.DeleteFunc(slices.Clone(block.Preds), func(pred *ir.Block) bool { return !pred.Reachable() })
	}
	ir.Walk(scan(load.Block, load.Index), func(block *ir.Block) []*ir.Block { return scan(block, block.Terminator().Index) })
	return stores, reachesEntry
}

func TestDefinitionsAgreeWithASearchOfAllPaths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := randomFunction(random)
		module, err := ir.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		f := module.Symbol("f").Function
		lifted := Lift(f)
		for _, load := range f.Body().Instrs {
			if load.Op != ir.Load || !load.Block.Reachable() {
				continue
			}
			stores, unset := lifted.Stores(lifted.Reaching(load))
			got := map[*ir.Instr]bool{}
			for _, store := range stores {
				got[store] = true
			}
			if want, wantUnset := searchStores(load); !maps.Equal(got, want) || unset != wantUnset {
				t.Fatalf("%s gets %d stores, want %d, in\n%s", load.Name, len(got), len(want), text)
			}
		}
	}
}
