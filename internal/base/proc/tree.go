package proc

import (
	"syscall"
	"time"
)

const (
	// termGrace is how long a tree has between SIGTERM and SIGKILL.
	termGrace    = 3 * time.Second
	pollInterval = 10 * time.Millisecond
)

// process is a row of the system's table, for one that has not exited.
type process struct{ pid, parent, session int }

// endTree ends a session, the children of a keeper, and all that descends from either. The keeper is 0 if it has died.
// Signalling the group alone would miss the children of timeout(1), ninja or a shell with job control.
func endTree(session, keeper int, grace time.Duration) {
	members := living(session, keeper, nil)
	signal := func(sig syscall.Signal) {
		for pid := range members {
			_ = syscall.Kill(pid, sig) // It may have exited since.
		}
	}
	if grace > 0 {
		signal(syscall.SIGTERM)
	}
	for deadline := time.Now().Add(grace); len(members) > 0 && time.Now().Before(deadline); members = living(session, keeper, members) {
		time.Sleep(pollInterval)
	}
	// Unlike the list, this also reaches what the group has forked since.
	if len(members) > 0 {
		_ = syscall.Kill(-session, syscall.SIGKILL)
	}
	signal(syscall.SIGKILL)
}

// living returns the members of a tree. Those that are known stay members when their parent dies.
func living(session, keeper int, known map[int]bool) map[int]bool {
	children := map[int][]int{}
	var queue []int
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p.pid)
		if known[p.pid] || p.session == session || keeper != 0 && p.parent == keeper {
			queue = append(queue, p.pid)
		}
	}
	found := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !found[pid] {
			found[pid] = true
			queue = append(queue, children[pid]...)
		}
	}
	return found
}
