package releasetest

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/disk"
	pt "lathe/internal/testutil/projecttest"
)

// storedDir has what the release stored: the projects "tuned" and "lone", and "jobs" and the cache from its state folder.
// A name that starts with "_" stands for one that starts with ".", which git might ignore.
const storedDir, cacheArchive = "testdata/stored", "testdata/cache.tar.gz"

const (
	loneSource = "#include \"lone.h\"\nint a[100];\nint main(void) {\r\n  int n = 0; for (int i = 0; i < N; i++) a[i] = i; // caf\xe9\r\n  return n;\n}\n"
	assembly   = `call get_assembly '{"code": "int f(int n) { return n * n; }", "options": "-O2", "compiler": "g122"}'`
)

// TestMakeStoredData has the lathe under test do what the release did for testdata, and keeps the result when recording.
func TestMakeStoredData(t *testing.T) {
	files := map[string]string{"lone/lone.c": loneSource, "lone/lone.h": "#define N 100\n", "lone/unrelated.c": "no program\n"}
	for name, text := range program(t) {
		files["tuned/"+name] = text
	}
	u := newUser(t, files)
	top := u.dir
	u.dir = top + "/lone"
	u.expect("analyze lone.c", 0)
	u.expect("apply 1", 0)
	u.dir = top + "/tuned"
	a := agent{u, u.connect(""), &transcript{}}
	a.about("initialize_discopop_directory", "")
	a.about("set_compile_script", buildScript)
	a.about("create_execution_configuration", small+`, "script_body": "./prog 3000"`)
	a.addTimedConfiguration()
	a.about("gather_data", small)
	a.about("gather_data", small+`, "force": true, "background": true`)
	a.about("get_project_status", `"wait_seconds": 300`)
	a.each("manage_patches", `"action": "apply", "suggestion_ids": "1"`, `"action": "clear"`)
	a.about("run_auto_tuning", `"config_name": "timed", "threads": 2, "apply": true`)
	u.expect("apply 1", 0)
	if text := pt.Read(t, u.dir+"/main.c"); strings.Count(text, "#pragma omp") != 2 {
		t.Fatalf("want the tuner's pragma and one more in\n%s", text)
	}
	if *released == "" {
		return
	}
	stop := u.serve("--daemon", u.port)
	u.expect(assembly, 0, "imul")
	stop()
	packCache(t, u.home+"/state/cache")
	pt.Check(t, os.RemoveAll(storedDir))
	u.shell(`cp -r "$LATHE_HOME"/jobs/* ../jobs`)
	pt.Check(t, filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			text := strings.ReplaceAll(pt.Read(t, path), top, "/projects") // A job's answer names its files.
			if strings.Contains(text, u.home) {
				t.Errorf("%s holds a path of this machine", path)
			}
			pt.Write(t, storedDir+strings.ReplaceAll(strings.TrimPrefix(path, top), "/.", "/_"), text)
		}
		return err
	}))
}

// packCache leaves out the owner and the times.
func packCache(t *testing.T, dir string) {
	file := pt.Must(os.Create(cacheArchive))
	compressed := gzip.NewWriter(file)
	archive := tar.NewWriter(compressed)
	for name, content := range pt.Files(t, dir) {
		pt.Check(t, archive.WriteHeader(&tar.Header{Name: "cache/" + name, Mode: 0o600, Size: int64(len(content))}))
		pt.Must(archive.Write([]byte(content)))
	}
	pt.Check(t, errors.Join(archive.Close(), compressed.Close(), file.Close()))
}

// upgraded returns a user of the lathe under test, who stands in one of the release's projects.
func upgraded(t *testing.T, name string) user {
	if *released != "" {
		t.Skip("the stored data is being recorded")
	}
	files := map[string]string{}
	for path, text := range pt.Files(t, storedDir+"/"+name) {
		files[strings.ReplaceAll("/"+path, "/_", "/.")] = text
	}
	return newUser(t, files)
}

func (u user) wantFile(name, want string) {
	u.Helper()
	if diff := cmp.Diff(want, pt.Read(u.T, filepath.Join(u.dir, name))); diff != "" {
		u.Fatal(diff)
	}
}

const (
	status = "call get_project_status"
	reset  = `call initialize_discopop_directory '{"reset": true}'`
)

func TestAStoredProjectOpensWhole(t *testing.T) {
	u := upgraded(t, "tuned")
	pt.Check(t, os.CopyFS(u.home+"/state/jobs/"+disk.Hash([]byte(u.dir)), os.DirFS(storedDir+"/jobs")))
	stored := pt.Files(t, u.dir+"/.discopop/lathe")
	u.expect(status, 0, `"applied_suggestions":["2","1"]`, `"auto_tuning":{`, `"suggestion_ids":["2"]`, `"state":"finished"`, `"loops_found":9`, "another version of lathe")
	u.expect("patches 2 --json", 0, "reduction(+:mean) schedule(dynamic", `"applied":true`, `"stale":true`)
	u.expect("explain main.c:26", 0, "a[i - 1]")
	u.expect("deps main.c:26 --json", 0, `"RAW"`)
	u.expect("effects fill --json", 0, `"name":"to"`)
	u.expect("call compare_side_effects", 0, `"changed":false`)
	u.expect("call get_execution_results", 0, `"timed":{`)
	u.expect("report -o report.html", 0)
	u.shell("grep -q 'Another version of lathe' report.html")
	if diff := cmp.Diff(stored, pt.Files(t, u.dir+"/.discopop/lathe")); diff != "" {
		t.Errorf("queries changed the stored data: %s", diff)
	}

	u.shell("sed -i '1i // Mine.' main.c")
	u.expect("rollback", 0, "Rolled back 2")
	u.wantFile("main.c", "// Mine.\n"+program(t)["main.c"])
	for _, line := range []string{"apply 2", "tune --ids 2 --apply", `call manage_patches '{"action": "load"}'`} {
		u.expect(line, 1, "another version of lathe made the analysis")
	}
	u.shell("sed -i 1d main.c")
	u.expect(`call gather_data '{`+small+`}'`, 0, `"profiling":{"elapsed_time"`)
	u.expect("patches 2", 0, "reduction(+:mean)")
	u.expect(`call manage_patches '{"action": "load"}'`, 0, `"applied_now":["1"]`)
}

func TestAStoredScopeLasts(t *testing.T) {
	u := upgraded(t, "lone")
	u.expect(reset, 0, `"rolled_back_suggestions":["1"]`)
	u.wantFile("lone.c", loneSource)
	u.shell("echo 'test ! -e unrelated.c' >>.discopop/project/configs/parallelize/compile.sh")
	u.expect("analyze --json", 0, `"suggestions_found":1`)
}

// The release deleted the analysed source of a patch that had gone from its file for a while.
func TestAStoredPatchWithoutItsSourceComesOff(t *testing.T) {
	u := upgraded(t, "tuned")
	u.shell(`rm -r .discopop/lathe/sources; cp main.c "$HOME"; sed -i '/pragma/d; $a int edit;' main.c`)
	u.expect("analyze", 0)
	u.expect(status, 0, `"applied_suggestions":[]`)
	u.shell(`cp "$HOME/main.c" .`)
	u.expect("rollback", 0, "Rolled back 2")
	u.wantFile("main.c", program(t)["main.c"])
}

func TestAResetOnAFullDiskStrandsNoPatch(t *testing.T) {
	u := upgraded(t, "tuned")
	patched := pt.Read(t, u.dir+"/main.c")
	// No file may grow past this many blocks, as if the disk filled up at once or a little later.
	for _, blocks := range []string{"0", "1"} {
		answer := u.shell("ulimit -f " + blocks + "; '" + executable + "' " + reset + " --daemon-port " + u.port)
		if !strings.Contains(answer, "lathe still tracks them") {
			t.Errorf("got %s", answer)
		}
		u.wantFile("main.c", patched)
		u.expect(status, 0, `"applied_suggestions":["2","1"]`)
	}
	u.expect("rollback", 0, "Rolled back 2")
	u.wantFile("main.c", program(t)["main.c"])
}

func TestAStoredCacheOpens(t *testing.T) {
	u := upgraded(t, "lone")
	u.shell(`mkdir -m 700 -p "$LATHE_HOME"; tar -C "$LATHE_HOME" -xzf '` + pt.Must(filepath.Abs(cacheArchive)) + "'")
	u.serve("--daemon", u.port)
	u.expect("cache stats", 0, "assembly entries: 1")
}
