package contention

import (
	"context"
	"math"
	"testing"
	"testing/fstest"
	"time"
)

func machine(files map[string]string) Machine {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Machine{root, 8}
}

func TestQuotas(t *testing.T) {
	for name, c := range map[string]struct {
		files     map[string]string
		cpus      int
		throttled time.Duration
	}{
		"no accounts": {nil, 8, 0},
		"no limit":    {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"}, 8, 0},
		"a parent's": {map[string]string{"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/cpu.max": "400000 100000\n",
			"sys/fs/cgroup/a/cpu.max": "150000 100000\n", "sys/fs/cgroup/a/cpu.stat": "nr_throttled 9\nthrottled_usec 7000\n"}, 2, 7 * time.Millisecond},
		"the first version's": {map[string]string{"proc/self/cgroup": "4:memory:/x\n3:cpu,cpuacct:/docker/x\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.stat": "throttled_time 5000000\n"}, 3, 5 * time.Millisecond},
	} {
		if m := machine(c.files); m.CPUs() != c.cpus || m.accounts().throttled != c.throttled {
			t.Errorf("%s: %d CPUs, throttled for %v", name, m.CPUs(), m.accounts().throttled)
		}
	}
}

func TestOnlyTheAllowedCPUsCount(t *testing.T) {
	m := machine(map[string]string{"proc/self/status": "Name:\tx\nCpus_allowed_list:\t1-2,4\n",
		"proc/stat": "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 1 1 1 1 1 1 1 0 0\ncpu2 1 2 3 4 5 6 7 8 0 0\ncpu4 0 0 0 0 0 0 0 0 0 0\nintr 5\n"})
	if got := m.accounts().cpus; len(got) != 2 || got[2] != (cpuTimes{11 * clockTick, 8 * clockTick}) {
		t.Errorf("got %v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if m.AwaitIdle(ctx, 1) {
		t.Error("CPUs that never idle are called free")
	}
}

func TestLosses(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		after   accounts
		threads []threadTimes
		want    Loss
	}{
		"alone":                  {accounts{}, []threadTimes{{s, 0}, {s, 0}}, Loss{0, OtherProcesses}},
		"one thread shares":      {accounts{}, []threadTimes{{s, 0}, {s / 2, s / 2}}, Loss{0.5, OtherProcesses}},
		"waiting for each other": {accounts{}, []threadTimes{{s / 2, s / 2}, {s / 2, s / 2}, {s, 0}}, Loss{0, OtherProcesses}},
		"stolen":                 {accounts{cpus: map[int]cpuTimes{1: {stolen: s/4 + clockTick}}}, nil, Loss{0.25, Hypervisor}},
		"throttled":              {accounts{throttled: s}, []threadTimes{{s / 2, s / 2}, {s / 2, s / 2}}, Loss{0.5, Quota}},
	} {
		if got := (Machine{cpus: 2}).loss(accounts{}, c.after, s, c.threads, s); math.Abs(got.Share-c.want.Share) > 1e-9 || got.Cause != c.want.Cause {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
