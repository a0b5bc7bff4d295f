package cpptest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

// listings returns the manual's code blocks in one language.
func listings(t *testing.T, language string) (blocks []string) {
	page := pt.Read(t, filepath.Join(checkout, "docs/cpp.md"))
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// followManual builds the manual's program in an empty folder, claims it and calls it. It returns the build folder.
func followManual(t *testing.T, cmakeLists string, options ...string) string {
	dir := pt.Dir(t, map[string]string{"CMakeLists.txt": cmakeLists, "main.cpp": listings(t, "cpp")[0]})
	build := filepath.Join(dir, "build")
	run(t, append([]string{"cmake", "-S", dir, "-B", build, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"}, options...)...)
	compile(t, build)

	a := claim(t, "counter", filepath.Join(build, "counter"), false)
	a.expect("add", `{"amount": 40}`, `{"total": 40}`)
	a.expect("add", `{"amount": 0}`, invalid("amount", "must be at least 1"))
	a.expect("add", `{"amount": 2}`, `{"total": 42}`)
	a.expectResource("total", `42`)
	return build
}

// followManualInstalled installs a build, and moves it as a package manager might.
func followManualInstalled(t *testing.T, library string, options ...string) string {
	staged, prefix := filepath.Join(t.TempDir(), "staged"), filepath.Join(t.TempDir(), "a prefix")
	run(t, "cmake", "--install", library, "--prefix", staged)
	pt.Check(t, os.Rename(staged, prefix))
	cmakeLists := regexp.MustCompile(`(.*FetchContent.*\n)+`).ReplaceAllString(listings(t, "cmake")[0], "find_package(tesseron REQUIRED)\n")
	return followManual(t, cmakeLists, append(options, "-DCMAKE_PREFIX_PATH="+prefix)...)
}

func TestTheManualWithFindPackage(t *testing.T) {
	followManualInstalled(t, plain.dir(t), plain.options...)
}
