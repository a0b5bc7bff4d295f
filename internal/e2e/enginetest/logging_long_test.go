//go:build long

package enginetest

import (
	"path/filepath"
	"testing"
)

func TestLoggingChangesNoProfile(t *testing.T) {
	for name, size := range map[string]string{"matmul": "40", "heat": "40", "cg": "20", "nbody": "90", "kmeans": "300", "raytrace": "20"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkLogging(t, readFolder(t, "../../../cmd/lathe/testdata/workloads/"+name), "LATHE_PROFILE_DIR= sh compile.sh && ./prog "+size)
		})
	}
	for _, folder := range []string{"cases", "families", "effects"} {
		for name, text := range readFolder(t, filepath.Join("testdata", folder)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				compiler := "$CC"
				if filepath.Ext(name) == ".cpp" {
					compiler = "$CXX -std=c++17"
				}
				checkLogging(t, map[string]string{name: text}, compiler+" "+name+" -o prog -lm && ./prog")
			})
		}
	}
}
