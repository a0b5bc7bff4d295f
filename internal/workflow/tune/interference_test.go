package tune

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/contention"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// busyMachine takes half the time of every run while it is busy.
type busyMachine struct {
	isBusy bool
	// calm, if set, ends the interference when the tuner waits.
	calm func()
}

func (*busyMachine) CPUs() int { return 2 }

func (m *busyMachine) Watch(int) func() contention.Loss {
	return func() contention.Loss {
		if m.isBusy {
			return contention.Loss{Share: 0.5, Cause: contention.Hypervisor}
		}
		return contention.Loss{}
	}
}

func (m *busyMachine) AwaitIdle(context.Context, int) bool {
	if m.calm != nil {
		m.calm()
		m.isBusy = false
	}
	return !m.isBusy
}

func TestABusyMachineIsNoVerdict(t *testing.T) {
	state := pt.Dir(t, map[string]string{"state": "busy"}) + "/state"
	// The run lasts at least as long as it says, since it cannot lose more time than it takes.
	p := analysed(t, map[string]string{"main.c": oneLoop}, "$CC $CFLAGS main.c -o prog",
		"sleep 0.1; t=0.1; grep -q pragma main.c && ! grep -q busy "+state+" && t=0.05; true")
	r := tuned(t, p, Options{machine: &busyMachine{isBusy: true}})
	if len(r.IDs) > 0 || r.Conclusive() || !strings.Contains(r.Doubt, string(contention.Hypervisor)) || r.Estimate.Speedup < 1.5 {
		t.Errorf("on a machine that stays busy, got %+v", r)
	}
	r = tuned(t, p, Options{machine: &busyMachine{isBusy: true, calm: func() { pt.Write(t, state, "idle") }}})
	if !slices.Equal(r.IDs, []int{1}) || !r.Conclusive() || r.Speedup() != 2 {
		t.Errorf("on a machine that becomes idle, got %+v", r)
	}
	// A clear gain that meets the estimate is settled in two runs of each.
	if len(r.Trials) != 2 || len(r.Trials[0].Times) != 2 || len(r.Trials[1].Times) != 2 {
		t.Errorf("the trials are %+v", r.Trials)
	}
}

func TestASlowCandidateIsStoppedAndCalledSlow(t *testing.T) {
	p := analysed(t, map[string]string{"main.c": oneLoop}, "$CC $CFLAGS main.c -o prog", "grep -q pragma main.c && sleep 600; true")
	if r := tuned(t, p, Options{machine: &busyMachine{}}); len(r.IDs) > 0 || !r.Conclusive() || !strings.HasPrefix(r.Trials[1].Detail, "stopped for being slower") {
		t.Errorf("got %+v", r)
	}
}

func TestLoopsThatCannotPayAreNotMeasured(t *testing.T) {
	t.Parallel()
	p := pt.New(t, map[string]string{"main.c": `#include <stdio.h>
int main(void) {
  unsigned v[4] = {1, 2, 3, 4}, x = 1;
  for (int step = 0; step < 300000; step++) {
    for (int k = 0; k < 4; k++) v[k] = v[k] * 3 + x;
    x = x * 7 + v[step % 4];
  }
  printf("%u\n", x);
}
`}, "$CC $CFLAGS main.c -o prog", "./prog")
	pt.Must(pipeline.Gather(t.Context(), p, pipeline.Options{Config: "run", Timeout: time.Hour}))
	pt.Must(p.SetScript("timed", project.ExecuteScript, "./prog"))
	if r := tuned(t, p, Options{machine: &busyMachine{}}); r.TooFine != 1 || len(r.Trials) != 1 || len(r.Trials[0].Times) != 1 || !r.Conclusive() {
		t.Errorf("got %+v", r)
	}
}
