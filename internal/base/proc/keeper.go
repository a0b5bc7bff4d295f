package proc

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A keeper is this executable, started again to be the parent of one command at a time. On Linux it
// adopts every orphan below it, so whatever descends from it is that command's, even after daemon(3).
// It outlives lathe just long enough to end them: its socket closes however lathe dies.
//
// The keeper sends a ready whenever it has no children. lathe then sends a byte with the three standard files and
// a request, which the keeper answers with a started and later an exited. An ending from lathe, at any time, concludes it.
// Neither side runs ahead, so a decoder's buffer never swallows the byte with the files.
type (
	request struct {
		Argv, Env []string
		Dir       string
	}
	started struct {
		PID   int
		Errno syscall.Errno
	}
	exited struct{ Code int }
	// ending says how long the processes that are left have between SIGTERM and SIGKILL.
	ending struct{ Grace time.Duration }
	ready  struct{ Ready bool }
)

const (
	// keeperName is a keeper's whole command line. It lacks "lathe", so that killing that by name spares it.
	keeperName = "process-keeper"
	// abandonedGrace is short, since the project's lock has gone with lathe. It lets a launcher cancel its job.
	abandonedGrace = 500 * time.Millisecond
	// sweepLimit gives up on a process that SIGKILL does not end, such as one of another user.
	sweepLimit = 5 * time.Second
)

// Any program that can call Run must be able to act as a keeper, tests too, so this does not wait for main.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		keep()
		syscall.Exit(0) // os.Exit would linger under the race detector.
	}
}

// wire is one end of a keeper's socket.
type wire struct {
	socket *net.UnixConn
	*gob.Encoder
	*gob.Decoder
}

func newWire(file *os.File) (wire, error) {
	connection, err := net.FileConn(file)
	if err != nil {
		return wire{}, err
	}
	socket, isUnix := connection.(*net.UnixConn)
	if !isUnix {
		return wire{}, errors.Join(syscall.ENOTSOCK, connection.Close())
	}
	return wire{socket, gob.NewEncoder(socket), gob.NewDecoder(socket)}, nil
}

// keep serves the socket on standard input until that closes.
func keep() {
	// A signal to all of lathe's processes must leave this one to clean up. Unlike ignoring, catching is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	adoptOrphans()
	w, err := newWire(os.Stdin)
	for err == nil {
		err = w.keepOne()
	}
}

func (w wire) keepOne() error {
	if err := w.Encode(ready{true}); err != nil {
		return err
	}
	files, err := w.receiveFiles()
	if err != nil {
		return err
	}
	var r request
	if err := w.Decode(&r); err != nil {
		return err
	}
	pid, err := syscall.ForkExec(r.Argv[0], r.Argv, &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Files: files, Sys: commandAttributes()})
	for _, file := range files {
		_ = syscall.Close(int(file))
	}
	if errno, refused := errors.AsType[syscall.Errno](err); refused {
		return w.Encode(started{Errno: errno})
	} else if err != nil {
		return err
	}
	_ = w.Encode(started{PID: pid}) // If lathe has gone, reading says so.

	childless := make(chan struct{})
	go func() {
		defer close(childless)
		reap(pid, func(code int) { _ = w.Encode(exited{code}) })
	}()
	var end ending
	if err = w.Decode(&end); err != nil {
		end.Grace = abandonedGrace
	}
	if !sweep(pid, end.Grace, childless) {
		return errors.New("a process cannot be ended, and must not be taken for the next command's")
	}
	return err
}

func (w wire) receiveFiles() (files []uintptr, err error) {
	const count, size = 3, 4
	control := make([]byte, syscall.CmsgSpace(count*size))
	_, length, _, _, err := w.socket.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(syscall.EBADMSG, err)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	for _, descriptor := range descriptors {
		files = append(files, uintptr(descriptor))
	}
	return files, err
}

// reap returns when this process has no children left. It reports the exit status of the leader.
func reap(leader int, report func(code int)) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return
		case pid == leader && status.Signaled():
			report(signalBase + int(status.Signal()))
		case pid == leader:
			report(status.ExitStatus())
		}
	}
}

// sweep ends all that is left of a command, and reports whether it could.
func sweep(leader int, grace time.Duration, childless <-chan struct{}) bool {
	// A process that keeps forking and exiting can slip through one look at the process table.
	for deadline := time.Now().Add(grace + sweepLimit); time.Now().Before(deadline); grace = 0 {
		if mayHaveDescendants() {
			endTree(leader, os.Getpid(), grace)
		}
		select {
		case <-childless:
			return true
		case <-time.After(pollInterval):
		}
	}
	return false
}
