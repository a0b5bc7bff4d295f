package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"lathe/forwarder"
	pt "lathe/internal/testutil/projecttest"
)

// benchSite runs the product's own executable, in a project with one loop.
func benchSite(b *testing.B) site {
	p := pt.New(b, map[string]string{"main.c": loopSource}, loopBuild, "./prog")
	s := newSite(b, p.Env, p.Root)
	if s.executable = os.Getenv("LATHE_BENCH_EXECUTABLE"); s.executable == "" {
		b.Fatal("run the benchmarks with `make bench`")
	}
	return s
}

func residentMiB(p process) float64 {
	status := pt.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)))
	return pt.Must(strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}

// cpuSeconds adds up what processes have used so far. Unlike the clock, it holds on a busy machine.
func cpuSeconds(processes ...process) (seconds float64) {
	const ticksPerSecond, userField = 100, 11
	for _, p := range processes {
		stat := string(pt.Must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))))
		for _, ticks := range strings.Fields(stat[strings.LastIndex(stat, ")")+1:])[userField:][:2] {
			seconds += pt.Must(strconv.ParseFloat(ticks, 64)) / ticksPerSecond
		}
	}
	return seconds
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

// timed adds how long work takes to times.
func timed(times *[]time.Duration, work func()) {
	start := time.Now()
	work()
	*times = append(*times, time.Since(start))
}

func BenchmarkSpawnToInitialize(b *testing.B) {
	const request = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	s := benchSite(b)
	var times []time.Duration
	var memory float64
	var cpu time.Duration
	for b.Loop() {
		p := s.command()
		stdin, stdout := pt.Must(p.StdinPipe()), bufio.NewReader(pt.Must(p.StdoutPipe()))
		timed(&times, func() {
			pt.Check(b, p.Start())
			pt.Must(io.WriteString(stdin, request))
			pt.Must(stdout.ReadString('\n'))
		})
		memory = max(memory, residentMiB(p))
		pt.Check(b, stdin.Close())
		pt.Check(b, p.wait())
		cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
	}
	reportTimes(b, times)
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
	b.ReportMetric(memory, "MiB")
	b.ReportMetric(float64(len(pt.Must(json.Marshal(pt.Must(s.startAgent().ListTools(b.Context(), nil)))))), "list-bytes")
}

var explainLoop = object{"file_path": "main.c", "start_line": 3}

func BenchmarkQuery(b *testing.B) {
	for _, mode := range []string{forwarder.Daemon, forwarder.InProcess} {
		b.Run(mode, func(b *testing.B) {
			s := benchSite(b)
			var processes []process
			if mode == forwarder.Daemon {
				processes = append(processes, s.startDaemon())
			}
			a := s.startAgent()
			a.awaitMode(mode)
			a.expect("gather_data", runConfig, mode, succeeded)
			processes = append(processes, a.process)
			before := cpuSeconds(processes...)
			var times []time.Duration
			for b.Loop() {
				timed(&times, func() { a.expect("explain_parallelization", explainLoop, mode, "accepted") })
			}
			reportTimes(b, times)
			b.ReportMetric((cpuSeconds(processes...)-before)*1000/float64(b.N), "cpu-ms")
		})
	}
}

func BenchmarkIdleDaemon(b *testing.B) {
	for b.Loop() {
		s := benchSite(b)
		daemon, a := s.startDaemon(), s.connectAgent()
		a.expect("gather_data", runConfig, forwarder.Daemon, succeeded)
		a.expect("explain_parallelization", explainLoop, forwarder.Daemon, "accepted")
		time.Sleep(2 * time.Second)
		b.ReportMetric(residentMiB(daemon), "MiB")
	}
	b.ReportMetric(0, "ns/op")
}

func BenchmarkFindingTheDaemon(b *testing.B) {
	var stranger, late []time.Duration
	for b.Loop() {
		s := benchSite(b)
		waiting := s.startAgent()
		waiting.awaitMode(forwarder.InProcess)
		daemon := s.startDaemon()
		timed(&late, func() { waiting.awaitMode(forwarder.Daemon) })
		daemon.stop(os.Interrupt)
		listenAs(s, "")
		a := s.startAgent()
		timed(&stranger, func() { a.awaitMode(forwarder.InProcess) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(late).Seconds(), "late-daemon-s")
	b.ReportMetric(slices.Max(stranger).Seconds(), "silent-port-s")
}

// BenchmarkFiftySessions fails on any wrong answer, and reports the daemon's memory after each quarter.
func BenchmarkFiftySessions(b *testing.B) {
	const sessions, calls, quarters = 50, 100_000, 4
	mix := []struct {
		tool      string
		arguments object
		want      string
	}{
		{"get_project_status", nil, `"suggestions":1`},
		{"explain_parallelization", explainLoop, "accepted"},
		{"get_parallelization_patches", nil, "#pragma omp"},
		{"get_configurations", nil, succeeded},
		{"get_execution_results", nil, succeeded},
		{"manage_patches", object{"action": "list"}, succeeded},
		{"explain_parallelization", object{"file_path": "none.c", "start_line": 1}, "is not a source"},
	}
	for b.Loop() {
		s := benchSite(b)
		daemon, agents := s.startDaemon(), make([]agent, sessions)
		for i := range agents {
			agents[i] = s.connectAgent()
		}
		agents[0].expect("gather_data", runConfig, forwarder.Daemon, succeeded)
		start := time.Now()
		for quarter := range quarters {
			var callers sync.WaitGroup
			for i, a := range agents {
				callers.Go(func() {
					for n := range calls / sessions / quarters {
						c := mix[(i+n)%len(mix)]
						if n%100 == 2*i { // One call in a hundred changes the project, and waits for its lock.
							c.tool, c.arguments, c.want = "create_execution_configuration", object{"config_name": "other", "script_body": "true"}, succeeded
						}
						if r := a.ask(b.Context(), c.tool, c.arguments); r.servedBy != forwarder.Daemon || !strings.Contains(r.text, c.want) {
							b.Errorf("%s: %+v", c.tool, r)
							return
						}
					}
				})
			}
			callers.Wait()
			b.ReportMetric(residentMiB(daemon), fmt.Sprintf("MiB-quarter-%d", quarter+1))
		}
		b.ReportMetric(calls/time.Since(start).Seconds(), "calls/s")
	}
	b.ReportMetric(0, "ns/op")
}
