package contention

import (
	"os"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/proc"
)

// Two loops share one CPU, and only one of them is watched. More load only adds to its loss.
func TestARealProcessThatSharesItsCPU(t *testing.T) {
	cpu := strings.FieldsFunc(allowedCPUs.FindStringSubmatch(This().read("proc/self/status"))[1], func(r rune) bool { return r == '-' || r == ',' })[0]
	spin := func(started func(int)) {
		_, err := proc.Run(t.Context(), proc.Command{Path: "taskset", Args: []string{"-c", cpu, "sh", "-c", "(while :; do :; done); :"},
			Env: os.Environ(), Timeout: time.Second, Started: started})
		if err != nil {
			t.Error(err)
		}
	}
	running, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		spin(func(int) { close(running) })
	}()
	select {
	case <-running:
	case <-done:
	}
	var end func() Loss
	spin(func(pid int) { end = This().Watch(pid) })
	if loss := end(); loss.Share < 0.2 {
		t.Errorf("got %v", loss)
	}
	<-done
}
