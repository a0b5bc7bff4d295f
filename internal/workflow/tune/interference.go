package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lathe/internal/base/contention"
	"lathe/internal/base/proc"
)

const (
	// A run is disturbed if it lost this share of its time, and more than a scheduler's few slices.
	disturbingShare = 0.1
	disturbingTime  = 20 * time.Millisecond
	// Waiting for an idle machine and repeating disturbed runs may take so many serial runs, and this share of the timeout.
	patientRuns  = 20
	patientShare = 0.25
)

// machine is where the timed runs happen.
type machine interface {
	CPUs() int
	// Watch follows a process until the function that it returns is called.
	Watch(pid int) func() contention.Loss
	AwaitIdle(ctx context.Context, cpus int) bool
}

// watched runs a timed script, and returns what the run lost if that is enough to disturb it.
func (b *bench) watched(ctx context.Context, v *variant, command proc.Command) (proc.Result, contention.Loss, error) {
	end := func() contention.Loss { return contention.Loss{} }
	if len(b.launcher) == 0 {
		command.Started = func(pid int) { end = b.machine.Watch(pid) }
	}
	result, err := b.launcher.run(ctx, v.scratch, b.config.Execute, command, b.project.Env)
	loss := end()
	// A program may time itself, but cannot have lost more than its whole run did.
	seconds, _ := b.timing.Seconds(result)
	lost := loss.Share * min(seconds, result.Elapsed.Seconds())
	if lost < max(disturbingShare*seconds, disturbingTime.Seconds()) {
		return result, contention.Loss{}, err
	}
	return result, contention.Loss{Share: lost / seconds, Cause: loss.Cause}, err
}

// awaitQuiet follows a disturbed run, and reports whether it is worth repeating.
func (b *bench) awaitQuiet(ctx context.Context, disturbed proc.Result, loss contention.Loss) bool {
	serial := time.Duration(float64(b.baseline.runs[0].Elapsed) * (1 - b.baseline.losses[0].Share))
	b.waited += disturbed.Elapsed
	left := min(patientRuns*serial, time.Duration(patientShare*float64(b.timeout))) - b.waited
	if left <= 0 {
		return false
	}
	b.report.Report(len(b.variants), 0, "waiting for an idle machine, because %s", loss.Cause)
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	isQuiet := b.machine.AwaitIdle(ctx, min(b.threads, b.cpus))
	b.waited += time.Since(began)
	return isQuiet
}

// worst returns the greatest of some losses.
func worst(losses ...contention.Loss) (most contention.Loss) {
	for _, loss := range losses {
		if loss.Share > most.Share {
			most = loss
		}
	}
	return most
}

func (b *bench) describeDoubt() string {
	switch {
	case b.doubt.Share > 0:
		return fmt.Sprintf("timed runs lost up to %.0f%% of their time, because %s", 100*b.doubt.Share, b.doubt.Cause)
	case b.isDrowned:
		return fmt.Sprintf("the patches seemed to gain, but the unpatched program itself took from %.2f to %.2f s", slices.Min(b.baseline.Times), slices.Max(b.baseline.Times))
	case b.cpus == 1:
		return "the timed runs had only one CPU"
	default:
		return ""
	}
}
