package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lathe/internal/base/proc"
)

// install writes a pair of drivers that report version and link OpenMP or not.
func install(t *testing.T, dir, suffix string, version int, openMP bool) {
	t.Helper()
	status := 1
	if openMP {
		status = 0
	}
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] || exit %d\necho 'Some clang version %d.0.1'\n", status, version)
	for _, name := range []string{"clang", "clang++"} {
		if err := os.WriteFile(filepath.Join(dir, name+suffix), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFindClangOrder(t *testing.T) {
	dir := t.TempDir()
	install(t, dir, "", 14, true)
	install(t, dir, "-16", 16, true)
	install(t, dir, "-18", 18, true)
	install(t, dir, "-21", 21, false)
	for preferred, want := range map[string]int{
		"": 18, "clang": 18, "gcc": 18, "clang-16": 16, dir + "/clang-16": 16,
		"clang-21": 18, "clang-99": 18, dir + "/clang": 18,
	} {
		clang, err := FindClang(t.Context(), proc.Env{"PATH=" + dir}, preferred)
		if err != nil || clang.Major != want || clang.CXX != fmt.Sprintf("%s/clang++-%d", dir, want) {
			t.Errorf("preferring %q: got %+v, %v; want version %d", preferred, clang, err, want)
		}
	}
}

func TestFindClangWithoutOpenMP(t *testing.T) {
	dir := t.TempDir()
	install(t, dir, "-16", 16, false)
	install(t, dir, "-17", 17, false)
	if clang, err := FindClang(t.Context(), proc.Env{"PATH=" + dir}, ""); err != nil || clang.Major != 17 {
		t.Errorf("got %+v, %v; want version 17", clang, err)
	}
}

func TestFindClangGivesTheInstallCommand(t *testing.T) {
	dir := t.TempDir()
	install(t, dir, "", 14, true)
	_, err := FindClang(t.Context(), proc.Env{"PATH=" + dir}, "")
	if err == nil || !strings.Contains(err.Error(), "version 14") || !strings.Contains(err.Error(), "apt-get install") {
		t.Errorf("got %v", err)
	}
}

func TestInstalledClangHasOpenMP(t *testing.T) {
	env := proc.Env{"PATH=" + os.Getenv("PATH")}
	clang, err := FindClang(t.Context(), env, "")
	if err != nil {
		t.Fatal(err)
	}
	if !HasOpenMP(t.Context(), env, clang) {
		t.Errorf("%s cannot link OpenMP: run make deps", clang.CC)
	}
}
