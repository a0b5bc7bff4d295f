// Package contention measures what the rest of the machine takes from a timed run: the time that its threads
// wait for a CPU, that a hypervisor steals, and that a container's quota withholds. It reads Linux's
// accounts, and finds no contention where there are none.
package contention

import (
	"context"
	"io/fs"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"time"
)

// Cause is what held a run up.
type Cause string

// The causes, each in words that can follow "because".
const (
	OtherProcesses Cause = "other processes were using the CPUs"
	Hypervisor     Cause = "the virtual machine's host was using its CPUs"
	Quota          Cause = "the container had used up its CPU quota"
)

// Loss is the part of a run's time, from 0 to 1, for which one of its threads could not run.
type Loss struct {
	Share float64
	Cause Cause
}

// Machine is the CPUs that this process may use.
type Machine struct {
	root fs.FS
	cpus int
}

// This returns the machine that lathe runs on.
func This() Machine { return Machine{os.DirFS("/"), runtime.NumCPU()} }

// CPUs counts those that a program can keep busy, which a quota may make fewer than it sees.
func (m Machine) CPUs() int {
	if quota, _ := m.quota(); quota > 0 {
		return min(m.cpus, int(math.Ceil(quota)))
	}
	return m.cpus
}

// Watch follows a process that has just started, and its descendants. The caller must call end, which says what they lost.
func (m Machine) Watch(pid int) (end func() Loss) {
	began, before := time.Now(), m.accounts()
	// threads holds each thread's times as last seen.
	threads, seen := map[string]threadTimes{}, time.Duration(0)
	stop := make(chan struct{})
	go func() {
		// A thread's account goes with it, so it is read while the run lasts, and rarely enough not to disturb it.
		const often, rarely = 20 * time.Millisecond, time.Second
		for {
			select {
			case <-stop:
				return
			case <-time.After(min(max(time.Since(began)/8, often), rarely)):
				m.readThreads(pid, threads)
				seen = time.Since(began)
			}
		}
	}()
	return func() Loss {
		stop <- struct{}{}
		return m.loss(before, m.accounts(), time.Since(began), slices.Collect(maps.Values(threads)), seen)
	}
}

func (m Machine) loss(before, after accounts, elapsed time.Duration, threads []threadTimes, seen time.Duration) Loss {
	var ran, waited, stolen time.Duration
	for _, thread := range threads {
		ran, waited = ran+thread.ran, max(waited, thread.waited)
	}
	// Threads that wait only for each other leave no CPU to anyone else.
	waited = max(0, min(waited, time.Duration(m.cpus)*seen-ran))
	for cpu, times := range after.cpus {
		stolen = max(stolen, times.stolen-before.cpus[cpu].stolen-clockTick)
	}
	waiting, theft := float64(waited)/float64(max(seen, 1)), float64(stolen)/float64(elapsed)
	// The kernel adds this up over the CPUs, and may count it as waiting too.
	throttling := float64(after.throttled-before.throttled) / float64(elapsed) / float64(min(max(len(threads), 1), m.cpus))
	loss := Loss{min(max(waiting, throttling)+theft, 1), OtherProcesses}
	if throttling > max(waiting/2, theft) {
		loss.Cause = Quota
	} else if theft > waiting {
		loss.Cause = Hypervisor
	}
	return loss
}

// AwaitIdle waits until so many CPUs are free, and reports whether they were before ctx was done.
func (m Machine) AwaitIdle(ctx context.Context, cpus int) bool {
	const window, slack = 250 * time.Millisecond, 0.25
	for {
		before, began := m.accounts(), time.Now()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(window):
		}
		var idle time.Duration
		after := m.accounts()
		for cpu, times := range after.cpus {
			idle += times.idle - before.cpus[cpu].idle
		}
		wanted := float64(min(cpus, len(after.cpus)))
		if float64(idle)/float64(time.Since(began)) >= wanted-max(slack, wanted/32) {
			return true
		}
	}
}
