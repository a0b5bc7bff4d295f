package terminal

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"lathe/internal/base/progress"
)

const (
	redrawInterval = 100 * time.Millisecond
	progressWidth  = 20
	// The line is drawn with wrapping off, so that one erase always removes all of it.
	eraseLine, wrapOff, wrapOn = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"
)

// Progress shows updates until stop is called: as a bar on a terminal, and elsewhere as a line each.
func (p *Printer) Progress() (update progress.Func, stop func()) {
	if !p.capable {
		return func(u progress.Update) { p.printf("... %s\n", u.Message) }, func() {}
	}
	var mutex sync.Mutex
	var latest *progress.Update
	start, frame, stopped := time.Now(), 0, make(chan struct{})
	draw := func(u *progress.Update) {
		mutex.Lock()
		defer mutex.Unlock()
		if u != nil {
			latest = u
		}
		if frame++; latest != nil {
			p.drawProgress(*latest, frame, time.Since(start))
		}
	}
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(redrawInterval):
				draw(nil)
			}
		}
	})
	return func(u progress.Update) { draw(&u) }, func() {
		close(stopped)
		ticking.Wait()
		mutex.Lock()
		defer mutex.Unlock()
		if latest != nil {
			p.printf(eraseLine)
		}
	}
}

func (p *Printer) drawProgress(u progress.Update, frame int, elapsed time.Duration) {
	var gauge, step string
	if u.Total > 0 {
		gauge, step = bar(float64(u.Done)/float64(u.Total), progressWidth), fmt.Sprintf(" %d/%d", min(u.Done+1, u.Total), u.Total)
	} else {
		const block = 4
		room := progressWidth - block
		at := min(frame%(2*room), 2*room-frame%(2*room))
		gauge = bar(0, at) + bar(1, block) + bar(0, room-at)
	}
	clock := faint.of("%d:%02d", int(elapsed.Minutes()), int(elapsed.Seconds())%60)
	p.printf(eraseLine+wrapOff+"%s%s %s %s"+wrapOn, styled{cyan, gauge}, step, clock, strings.Join(strings.Fields(u.Message), " "))
}
