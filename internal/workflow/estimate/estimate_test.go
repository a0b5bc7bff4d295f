package estimate

import (
	"math/rand/v2"
	"testing"

	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

const whole = 1e10

func loop(share float64, entries, length uint64, inside ...int) verdict.Loop {
	return verdict.Loop{Work: uint64(share * whole), Inside: inside, Pragma: &verdict.Pragma{},
		Evidence: verdict.Evidence{Entries: entries, Iterations: entries * length}}
}

func offering(loops ...verdict.Loop) *pipeline.Analysis {
	a := &pipeline.Analysis{Result: verdict.Result{Loops: loops, Work: whole}}
	for i := range loops {
		a.Suggestions = append(a.Suggestions, pipeline.Suggestion{Loop: i})
	}
	return a
}

func TestEstimates(t *testing.T) {
	twice := offering(loop(0.5, 1, 6400))
	twice.Suggestions = append(twice.Suggestions, twice.Suggestions...)
	for name, c := range map[string]struct {
		analysis *pipeline.Analysis
		want     Estimate
	}{
		"nothing":                     {offering(), Estimate{0, 2, 1, 1, 1, false}},
		"Amdahl's law":                {offering(loop(0.9, 1, 6400)), Estimate{0.9, 2, 1.82, 4.71, 8.77, false}},
		"a nest counts once":          {offering(loop(0.9, 1, 6400), loop(0.9, 6400, 6400, 0)), Estimate{0.9, 2, 1.82, 4.71, 8.77, false}},
		"alternatives count once":     {twice, Estimate{0.5, 2, 1.33, 1.78, 1.97, false}},
		"tiny entries offer nothing":  {offering(loop(0.9, 1e8, 3)), Estimate{0, 2, 1, 1, 1, false}},
		"four iterations use 4 cores": {offering(loop(1, 1, 4)), Estimate{1, 2, 2, 4, 4, false}},
		"the inner loop scales on":    {offering(loop(1, 1, 4), loop(1, 4, 6400, 0)), Estimate{1, 2, 2, 8, 63.92, false}},
	} {
		if got := Of(c.analysis, 2); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestALargerInputLengthensLongLoopsOnly(t *testing.T) {
	a := offering(loop(1e-6, 2, 1000), loop(1e-5, 10000, 3))
	a.Work = 110000
	if m := For(a, 0); m.Speedup(a.Suggestions, 2) != 1 {
		t.Error("loops of 5,000 instructions are said to pay")
	}
	if m := For(a, 1); m.Speedup(a.Suggestions[:1], 2) < 1.04 || m.Speedup(a.Suggestions[1:], 2) != 1 {
		t.Errorf("the entries grow to %.0f and %.0f", m.EntryWork(a.Loops[0]), m.EntryWork(a.Loops[1]))
	}
}

func TestEstimatesStayWithinTheCores(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		loops := make([]verdict.Loop, 1+random.IntN(6))
		for i := range loops {
			loops[i] = loop(random.Float64(), random.Uint64N(1<<random.IntN(20)), random.Uint64N(1<<random.IntN(20)), random.Perm(len(loops))[:random.IntN(2)]...)
		}
		cores := 1 + random.IntN(16)
		e := For(offering(loops...), 1000*random.Float64()).Estimate(cores)
		if sane := e.Offered >= 0 && e.Offered <= 1 && e.Speedup >= 1 && e.Speedup <= float64(cores) && e.SpeedupOn64 <= 64; !sane {
			t.Fatalf("%+v for %+v", e, loops)
		}
	}
}
