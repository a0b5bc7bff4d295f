package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownExecutable() (string, error) { return os.Executable() }

// adoptOrphans is not possible here, so a process that leaves both its session and its parent is lost.
func adoptOrphans() {}

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func mayHaveDescendants() bool { return true }

func processes() (all []process) {
	const zombie = 5
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid()) // It fails only for want of memory.
	for _, row := range table {
		if session, err := unix.Getsid(int(row.Proc.P_pid)); err == nil && row.Proc.P_stat != zombie {
			all = append(all, process{int(row.Proc.P_pid), int(row.Eproc.Ppid), session})
		}
	}
	return all
}

// Running reports whether a process exists.
func Running(pid int) bool { return syscall.Kill(pid, 0) == nil }
