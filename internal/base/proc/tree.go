package proc

import (
	"slices"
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
		for _, pid := range members {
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
// Parents come first, since a script that sees its child end would go on to its next command.
func living(session, keeper int, known []int) (members []int) {
	children := map[int][]int{}
	parents := map[int]int{}
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p.pid)
		if p.session == session || keeper != 0 && p.parent == keeper || slices.Contains(known, p.pid) {
			parents[p.pid] = p.parent
		}
	}
	var queue []int
	for pid, parent := range parents {
		if _, isChild := parents[parent]; !isChild {
			queue = append(queue, pid)
		}
	}
	for found := map[int]bool{}; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !found[pid] {
			found[pid], members = true, append(members, pid)
			queue = append(queue, children[pid]...)
		}
	}
	return members
}
