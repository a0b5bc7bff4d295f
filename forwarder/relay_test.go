package forwarder

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/base/progress"
)

func TestProgressRisesThroughRepeatsAndHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values []float64
		r := startRelay(heartbeatInterval, func(params mcp.ProgressNotificationParams) { values = append(values, params.Progress) })
		r.update(progress.Update{})
		r.update(progress.Update{})
		r.update(progress.Update{Done: 2})
		time.Sleep(heartbeatInterval + time.Second)
		r.stop()
		time.Sleep(2 * heartbeatInterval)
		if diff := cmp.Diff([]float64{0, 0.001, 2, 2.001}, values); diff != "" {
			t.Error(diff)
		}
	})
}
