package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// keeperIdleLimit is how long a keeper waits for another command, which spares a series of runs the cost of starting one each.
const keeperIdleLimit = 2 * time.Second

// keeper is lathe's end of a keeper process.
type keeper struct {
	wire
	// retirement runs while it is idle.
	retirement *time.Timer
}

// idle has the keepers without a command, the last to finish last.
var idle struct {
	sync.Mutex
	keepers []*keeper
}

func newKeeper() (*keeper, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), keeperName), os.NewFile(uintptr(pair[1]), keeperName)
	defer closeAll([]*os.File{ours, theirs})
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	// In a session of its own, it is spared what ends lathe's process group.
	process := &exec.Cmd{Path: executable, Args: []string{keeperName}, Dir: "/", Env: []string{}, Stdin: theirs, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := process.Start(); err != nil {
		return nil, err
	}
	go func() { _ = process.Wait() }() // Its socket tells of its end.
	_ = theirs.Close()                 // Otherwise its death would go unnoticed.
	w, err := newWire(ours)
	if err != nil {
		return nil, err
	}
	if err := w.Decode(&ready{}); err != nil {
		return nil, errors.Join(err, w.socket.Close())
	}
	return &keeper{wire: w}, nil
}

// takeIdle returns nil if all keepers are busy.
func takeIdle() *keeper {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.keepers) == 0 {
		return nil
	}
	k := idle.keepers[len(idle.keepers)-1]
	idle.keepers = idle.keepers[:len(idle.keepers)-1]
	k.retirement.Stop()
	return k
}

func (k *keeper) rest() {
	idle.Lock()
	defer idle.Unlock()
	idle.keepers = append(idle.keepers, k)
	k.retirement = time.AfterFunc(keeperIdleLimit, func() {
		idle.Lock()
		defer idle.Unlock()
		if i := slices.Index(idle.keepers, k); i >= 0 {
			idle.keepers = slices.Delete(idle.keepers, i, i+1)
			k.dismiss()
		}
	})
}

func (k *keeper) dismiss() { _ = k.socket.Close() }

// hire returns a keeper that has been sent a command's standard files.
func hire(files []*os.File) (*keeper, error) {
	var descriptors []int
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	send := func(k *keeper) error {
		_, _, err := k.socket.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil)
		if err != nil {
			k.dismiss()
		}
		return err
	}
	for k := takeIdle(); k != nil; k = takeIdle() {
		if send(k) == nil { // Otherwise somebody has killed it.
			return k, nil
		}
	}
	k, err := newKeeper()
	if err != nil {
		return nil, err
	}
	return k, send(k)
}

// child is a command under way. Its owner must call end.
type child struct {
	keeper *keeper
	pid    int
	// began leaves out the time that a new keeper takes to start.
	began time.Time
	// exited is closed once code is set, or lost if the keeper ended first.
	exited chan struct{}
	code   int
	lost   error
}

func start(r request, files []*os.File) (*child, error) {
	k, err := hire(files)
	if err != nil {
		return nil, fmt.Errorf("its %s did not start: %w", keeperName, err)
	}
	began := time.Now()
	var answer started
	if err = k.Encode(r); err == nil {
		err = k.Decode(&answer)
	}
	if err != nil {
		k.dismiss()
		return nil, fmt.Errorf("its %s does not answer: %w", keeperName, err)
	} else if answer.Errno != 0 {
		k.dismiss()
		if _, err := os.Stat(r.Dir); err != nil {
			return nil, err
		}
		return nil, answer.Errno
	}
	c := &child{keeper: k, pid: answer.PID, began: began, exited: make(chan struct{}), code: -1}
	go func() {
		defer close(c.exited)
		var status exited
		if k.Decode(&status) != nil {
			c.lost = fmt.Errorf("the %s that ran %s was killed", keeperName, r.Argv[0])
		} else {
			c.code = status.Code
		}
	}()
	return c, nil
}

// end returns when none of the command's processes is left. They get SIGTERM first, unless grace is zero.
func (c *child) end(grace time.Duration) {
	err := c.keeper.Encode(ending{grace})
	<-c.exited
	if errors.Join(err, c.lost, c.keeper.Decode(&ready{})) == nil {
		c.keeper.rest()
		return
	}
	c.keeper.dismiss()
	endTree(c.pid, 0, 0)
}
