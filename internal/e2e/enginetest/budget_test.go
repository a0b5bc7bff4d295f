package enginetest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"lathe/internal/engine/facts"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/verdict"
)

const tangledProgram = `#include <map>
#include <string>
static int out[40], total;
static int tangled(int i, int *count) {
    std::map<std::string, std::map<std::string, int>> nested;
    nested["a"][std::to_string(i)] = i;
    *count = *count * 3 % 7 + i;
    return nested.size();
}
static void plain() {
    for (int i = 0; i < 40; i++) out[i] = i;
}
static void calling() {
    for (int i = 0; i < 40; i++) { int own; out[i] += tangled(i, &own); }
}
static void racing() {
    for (int i = 0; i < 40; i++) out[i] += tangled(i, &total);
}
int main() { plain(); calling(); racing(); }`

func TestASpentBudgetRefusesOnlyTheLoopsConcerned(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.cpp": tangledProgram})
	p.instrumented("$CXX main.cpp -o prog; ./prog")
	recorded := p.profile()
	var verdicts []verdict.ReasonKind
	for budget := 1000; budget < 10_000_000; budget *= 3 {
		program := flow.NewProgram(t.Context(), recorded)
		program.Budget = budget
		loops := must(verdict.Analyze(t.Context(), program))(t).Loops
		if loops[0].Pragma == nil || loops[2].Pragma != nil {
			t.Errorf("with %d steps the plain loop is %s, and the racing one %s", budget, describe(loops[0]), describe(loops[2]))
		}
		if verdicts = append(verdicts, ""); loops[1].Pragma == nil {
			verdicts[len(verdicts)-1] = loops[1].Reasons[0].Kind
		}
		for _, f := range must(facts.Build(t.Context(), program))(t).Functions {
			if pure, _ := f.Pure(); pure && f.Name == "tangled" {
				t.Errorf("with %d steps a function that writes is pure", budget)
			}
		}
	}
	if verdicts = slices.Compact(verdicts); !slices.Equal(verdicts, []verdict.ReasonKind{verdict.TooComplex, ""}) {
		t.Errorf("as the budget grows, the loop that calls is %q", verdicts)
	}
}

func TestACancelledAnalysisEnds(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.cpp": tangledProgram})
	p.instrumented("$CXX main.cpp -o prog; ./prog")
	ctx, cancel := context.WithCancel(t.Context())
	program := flow.NewProgram(ctx, p.profile())
	if program.Within(1<<62, func() {
		for cancel(); ; {
			program.Spend(1)
		}
	}) {
		t.Error("endless work finished")
	}
	if _, err := verdict.Analyze(ctx, program); !errors.Is(err, context.Canceled) {
		t.Errorf("Analyze returns %v", err)
	}
	if _, err := facts.Build(ctx, program); !errors.Is(err, context.Canceled) {
		t.Errorf("Build returns %v", err)
	}
}
