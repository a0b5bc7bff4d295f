package contention

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of /proc/stat.
const clockTick = 10 * time.Millisecond

// accounts are the kernel's running totals.
type accounts struct {
	cpus      map[int]cpuTimes
	throttled time.Duration
}

// cpuTimes counts work of low priority as idle, since it gives way.
type cpuTimes struct{ idle, stolen time.Duration }

type threadTimes struct{ ran, waited time.Duration }

// read returns "" for a file that this system lacks, or whose process has gone.
func (m Machine) read(name string) string {
	content, _ := fs.ReadFile(m.root, name)
	return string(content)
}

var (
	allowedCPUs = regexp.MustCompile(`Cpus_allowed_list:\s*(\S+)`)
	throttled   = regexp.MustCompile(`throttled_(usec|time) (\d+)`)
)

func (m Machine) accounts() accounts {
	a := accounts{cpus: map[int]cpuTimes{}}
	allowed := allowedCPUs.FindStringSubmatch(m.read("proc/self/status"))
	for line := range strings.Lines(m.read("proc/stat")) {
		var name string
		var user, nice, system, idle, io, interrupts, soft, stolen time.Duration
		if _, err := fmt.Sscan(line, &name, &user, &nice, &system, &idle, &io, &interrupts, &soft, &stolen); err != nil {
			break
		}
		if cpu, err := strconv.Atoi(strings.TrimPrefix(name, "cpu")); err == nil && (allowed == nil || isListed(cpu, allowed[1])) {
			a.cpus[cpu] = cpuTimes{(nice + idle + io) * clockTick, stolen * clockTick}
		}
	}
	if quota, group := m.quota(); quota > 0 {
		if match := throttled.FindStringSubmatch(m.read(group + "/cpu.stat")); match != nil {
			a.throttled, _ = time.ParseDuration(match[2] + map[string]string{"usec": "us", "time": "ns"}[match[1]])
		}
	}
	return a
}

// isListed takes a list such as "0-3,8".
func isListed(cpu int, list string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(part string) bool {
		var first, last int
		_, _ = fmt.Sscanf(part, "%d-%d", &first, &last) // A single CPU has no last.
		return first <= cpu && cpu <= max(first, last)
	})
}

// quota returns the tightest limit, in CPUs, of this process's control groups, and that group's folder. It is 0 without one.
func (m Machine) quota() (cpus float64, group string) {
	for line := range strings.Lines(m.read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), "cpu") {
			continue
		}
		// A container may see its own group at the top, under the host's name for it.
		for dir := path.Clean("/" + fields[2]); ; dir = path.Dir(dir) {
			folder := path.Join("sys/fs/cgroup", fields[1], dir)
			var allowed, period float64
			_, err := fmt.Sscan(m.read(folder+"/cpu.max")+m.read(folder+"/cpu.cfs_quota_us")+m.read(folder+"/cpu.cfs_period_us"), &allowed, &period)
			if err == nil && allowed > 0 && period > 0 && (cpus == 0 || allowed/period < cpus) {
				cpus, group = allowed/period, folder
			}
			if dir == "/" {
				break
			}
		}
	}
	return cpus, group
}

// readThreads notes the times of the threads of a process and of its descendants.
func (m Machine) readThreads(pid int, into map[string]threadTimes) {
	tasks := fmt.Sprintf("proc/%d/task", pid)
	entries, _ := fs.ReadDir(m.root, tasks) // The process may have gone.
	for _, task := range entries {
		var times threadTimes
		if _, err := fmt.Sscan(m.read(path.Join(tasks, task.Name(), "schedstat")), &times.ran, &times.waited); err == nil {
			into[task.Name()] = times
		}
		for child := range strings.FieldsSeq(m.read(path.Join(tasks, task.Name(), "children"))) {
			if pid, err := strconv.Atoi(child); err == nil {
				m.readThreads(pid, into)
			}
		}
	}
}
