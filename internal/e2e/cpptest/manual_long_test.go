//go:build long

package cpptest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

func TestTheManualWithFetchContent(t *testing.T) {
	repository := t.TempDir()
	pt.Check(t, os.CopyFS(filepath.Join(repository, "sdk/cpp"), os.DirFS(sdk)))
	pt.Shell(t, pt.Env(t), repository, "git init -q -b main; git add .; git -c user.name=t -c user.email=t@example.com commit -qm sdk")
	followManual(t, strings.Replace(listings(t, "cmake")[0], "/path/to/lathe", repository, 1))
}

func TestTheManualsFragmentsCompile(t *testing.T) {
	dir := pt.Dir(t, map[string]string{"fragments.cpp": `#include <tesseron/tesseron.hpp>
		using namespace tesseron;
		using Answer = boost::asio::awaitable<Result<Json>>;
		struct Game { int on_score(std::function<void(int)>); void remove_listener(int); int score(); };
		struct MainLoop { void post(std::function<void()>); };
		Answer fragments(HostBuilder &builder, ActionContext context, Game &game, MainLoop &main_loop, std::vector<int> &scene) {
		` + strings.Join(listings(t, "cpp")[1:], "") + "co_return count; }\n"})
	run(t, "g++", "-std=c++20", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", filepath.Join(sdk, "include"), filepath.Join(dir, "fragments.cpp"))
}

// Copies of the system's headers stand in for the downloads.
func TestAnInstalledLibraryBringsWhatItDownloaded(t *testing.T) {
	downloads, library := t.TempDir(), t.TempDir()
	for _, header := range []string{"boost/version.hpp", "nlohmann/json.hpp"} {
		path := regexp.MustCompile(`\S+/` + header).FindString(run(t, "g++", "-M", "-x", "c++", "-include", header, os.DevNull))
		pt.Check(t, os.CopyFS(filepath.Join(downloads, "include", filepath.Dir(header)), os.DirFS(filepath.Dir(path))))
	}
	bare := []string{"-G", "Ninja", "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON"}
	run(t, append([]string{"cmake", "-S", sdk, "-B", library, "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
		"-DFETCHCONTENT_SOURCE_DIR_TESSERON_BOOST=" + filepath.Join(downloads, "include"), "-DFETCHCONTENT_SOURCE_DIR_TESSERON_JSON=" + downloads}, bare...)...)
	compile(t, library)

	included := run(t, "ninja", "-C", followManualInstalled(t, library, bare...), "-t", "deps")
	for _, header := range []string{"boost/asio/awaitable.hpp", "nlohmann/json.hpp"} {
		if !strings.Contains(included, "tesseron/bundled/"+header) {
			t.Errorf("the program did not use the installed %s", header)
		}
	}
}
