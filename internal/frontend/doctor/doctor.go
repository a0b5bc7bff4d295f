// Package doctor tries what lathe depends on, and names the command that mends each fault.
package doctor

import (
	"context"
	"os"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

// trialTimeout limits each program that a check runs.
const trialTimeout = 2 * time.Minute

// State is the outcome of a check.
type State string

// The states. Absent is for something optional that is not set up.
const (
	Works  State = "ok"
	Absent State = "absent"
	Broken State = "fault"
)

// Finding is the result of one check.
type Finding struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Mend is a shell command, or empty.
	Mend string `json:"mend,omitempty"`
}

// Options describes the user whose setup is checked.
type Options struct {
	Env        proc.Env
	Dir        string
	DaemonPort uint16
}

// examination is the state of one Run.
type examination struct {
	Options
	ctx context.Context
	// scratch holds the trial programs.
	scratch string
	found   func(Finding)
}

// Run passes on each finding as it is made. It changes nothing outside lathe's state folder.
func Run(ctx context.Context, o Options, found func(Finding)) error {
	scratch, err := os.MkdirTemp("", "lathe-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	e := &examination{o, ctx, scratch, found}
	hasState := e.checkState()
	if clang, works := e.checkClang(); works {
		if e.checkOpenMP(clang); hasState {
			e.checkProfiling(clang)
		}
	}
	e.checkCargo()
	if hasState {
		e.checkDaemon()
	}
	e.checkAgents()
	return ctx.Err()
}

func (e *examination) note(name string, state State, detail, mend string) (works bool) {
	if e.ctx.Err() == nil { // An interrupted check has found nothing.
		e.found(Finding{name, state, detail, mend})
	}
	return state == Works
}

// try runs a program in the scratch folder, and returns its output or else the gist of its failure.
func (e *examination) try(input, path string, args ...string) (output, fault string) {
	const shown = 300
	result, err := proc.Run(e.ctx, proc.Command{Path: path, Args: args, Dir: e.scratch, Env: e.Env, Stdin: strings.NewReader(input), Timeout: trialTimeout})
	if err != nil {
		return "", err.Error()
	} else if result.Code != 0 {
		return "", buildlog.Clip((&project.ScriptError{Script: path, Result: result}).Error(), shown)
	}
	return strings.TrimSpace(result.Stdout), ""
}

func (e *examination) checkState() bool {
	const name = "state folder"
	state, err := home.Dir(e.Env)
	if err == nil {
		err = os.MkdirAll(state, 0o700)
	}
	var trial string
	if err == nil {
		trial, err = os.MkdirTemp(state, "doctor-")
	}
	if err != nil {
		return e.note(name, Broken, err.Error(), `export LATHE_HOME="/var/tmp/lathe-$(id -u)"`)
	}
	_ = os.Remove(trial) // It is empty.
	return e.note(name, Works, state+" is writable", "")
}
