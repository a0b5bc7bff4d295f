package home_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"lathe/internal/base/home"
	pt "lathe/internal/testutil/projecttest"
)

func TestTrimKeepsTheNewestFiles(t *testing.T) {
	dir := pt.Dir(t, map[string]string{"new": "1234", "older": "1234", "oldest": "1234", "forgotten": ""})
	for name, age := range map[string]time.Duration{"older": time.Minute, "oldest": time.Hour, "forgotten": 1000 * time.Hour} {
		pt.Check(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-age)))
	}
	for limit, want := range []int{3, 2} {
		if home.Trim(dir, int64(12-limit)); len(pt.Files(t, dir)) != want || pt.Files(t, dir)["older"] == "" {
			t.Errorf("%d bytes hold %q", 12-limit, pt.Files(t, dir))
		}
	}
}
