package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownExecutable still leads to the running code after an upgrade has replaced the file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)    // Linux has had it since 3.4.
	_ = os.WriteFile("/proc/self/comm", []byte(keeperName), 0) // It would be listed as "exe".
}

// commandAttributes ties the command to the keeper's main thread, on which init runs.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// mayHaveDescendants spares a command that left nothing behind the reading of all of /proc.
func mayHaveDescendants() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc") // Without it no keeper starts.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, running := readStat(pid); running {
				all = append(all, p)
			}
		}
	}
	return all
}

func readStat(pid int) (p process, running bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return p, false
	}
	// The places of the fields after the name, which may itself hold parentheses.
	const state, parent, session, threads = 0, 1, 3, 17
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	// A process whose main thread has left its others running is shown as a zombie too.
	if len(fields) <= threads || fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1" {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	return p, true
}

// Running reports whether a process exists and has not yet exited.
func Running(pid int) bool {
	_, running := readStat(pid)
	return running
}
