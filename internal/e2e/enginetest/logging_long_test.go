//go:build long

package enginetest

import (
	"fmt"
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
	for seed := range uint64(8) {
		name := fmt.Sprint("random", seed, []string{".c", ".cpp"}[seed%2])
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{name: randomProgram(seed, seed%2 == 1, kernelsPerProgram), "driver.h": readFolder(t, "testdata/random")["driver.h"]}
			checkLogging(t, files, buildCommand(name, "$CC", "$CXX", "-w")+" && ./prog "+profiledInput)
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
