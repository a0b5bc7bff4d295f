package cpptest

import (
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/kballard/go-shellquote"

	pt "lathe/internal/testutil/projecttest"
)

var (
	checkout = pt.Must(filepath.Abs("../../.."))
	sdk      = filepath.Join(checkout, "sdk/cpp")
)

// variant is one way to compile the library, the examples and the test programs.
type variant struct {
	name    string
	options []string
	once    sync.Once
	built   bool
}

var plain = &variant{name: "plain", options: []string{"-DCMAKE_CXX_COMPILER=g++"}}

// dir returns the finished build. It stays in bin/, so that the next run compiles only what changed.
func (v *variant) dir(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(checkout, "bin/cpp", v.name)
	v.once.Do(func() {
		pt.Files(t, sdk) // `go test` runs a test again only if a file that it read has changed.
		run(t, append([]string{"cmake", "-G", "Ninja", "-S", sdk, "-B", dir, "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
			"-DTESSERON_BUILD_EXAMPLES=ON", "-DTESSERON_BUILD_TESTS=ON"}, v.options...)...)
		compile(t, dir)
		v.built = true
	})
	if !v.built {
		t.Fatalf("the %s build failed in another test", v.name)
	}
	return dir
}

func (v *variant) program(t *testing.T, path string) string {
	t.Helper()
	return filepath.Join(v.dir(t), path)
}

func compile(t *testing.T, dir string) {
	t.Helper()
	run(t, "cmake", "--build", dir, "--parallel", strconv.Itoa(runtime.GOMAXPROCS(0)))
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	return pt.Shell(t, pt.Env(t), "/", shellquote.Join(command...))
}
