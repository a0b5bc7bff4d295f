package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// termGrace is how long a tree has between SIGTERM and SIGKILL.
const termGrace = 3 * time.Second

// endTree ends the session that leader leads, and descendants that have left it.
// Signalling the group alone would miss the children of timeout(1), ninja or a shell with job control.
func endTree(leader int) {
	members := map[int]bool{leader: true}
	signal := func(sig syscall.Signal) {
		_ = syscall.Kill(-leader, sig) // Fails only when the group is gone.
		for pid := range members {
			_ = syscall.Kill(pid, sig)
		}
	}
	members = living(leader, members)
	signal(syscall.SIGTERM)
	for deadline := time.Now().Add(termGrace); time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		if members = living(leader, members); len(members) == 0 {
			break
		}
	}
	signal(syscall.SIGKILL)
}

// killGroup ends what a finished command left running in the background.
func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // Fails when nothing is left, as it usually is.
}

// living returns the running processes that are known, in the session, or descended from either.
// Without /proc it can only tell whether the leader's group still exists.
func living(session int, known map[int]bool) map[int]bool {
	found := map[int]bool{}
	entries, err := os.ReadDir("/proc")
	if err != nil {
		if syscall.Kill(-session, 0) == nil {
			found[session] = true
		}
		return found
	}
	children := map[int][]int{}
	var queue []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		parent, itsSession, running := readStat(pid)
		if !running {
			continue
		}
		children[parent] = append(children[parent], pid)
		if known[pid] || itsSession == session {
			queue = append(queue, pid)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !found[pid] {
			found[pid] = true
			queue = append(queue, children[pid]...)
		}
	}
	return found
}

func readStat(pid int) (parent, session int, running bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return 0, 0, false
	}
	// The fields after the name, which may itself hold parentheses: state, parent, group, session.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 4 || fields[0] == "Z" {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(fields[1])
	session, _ = strconv.Atoi(fields[3])
	return parent, session, true
}

// Running reports whether a process exists and has not yet exited.
func Running(pid int) bool {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		return syscall.Kill(pid, 0) == nil
	}
	_, _, running := readStat(pid)
	return running
}
