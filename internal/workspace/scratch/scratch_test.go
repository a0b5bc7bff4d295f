package scratch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
)

const printsFlag = "#include <stdio.h>\nint main(void) { printf(\"%d\", FLAG); }\n"

// buildAndRun returns what the configuration "run" prints, and checks that the user's tree is untouched.
func buildAndRun(t *testing.T, p *project.Project, settings project.Settings) string {
	t.Helper()
	before, config := pt.Files(t, p.Root), pt.Must(p.Configuration("run"))
	scratch := pt.Must(scratch.New(t.Context(), p, "run", nil))
	env := scratch.Env(settings, 1)
	built := pt.Must(scratch.Build(t.Context(), config.Compile, env, 0))
	ran := pt.Must(scratch.Run(t.Context(), config.Execute, proc.Command{Env: env}))
	scratch.Remove()
	if built.Code != 0 || ran.Code != 0 {
		t.Fatalf("build: %+v\nrun: %+v", built, ran)
	}
	if !cmp.Equal(before, pt.Files(t, p.Root)) {
		t.Error("the user's tree changed")
	}
	pt.NoScratchLeft(t, p.Env)
	return ran.Stdout
}

func TestBuiltTreesAreRebuilt(t *testing.T) {
	for name, c := range map[string]struct{ file, text, first, build, run string }{
		"make": {
			"Makefile", "prog: main.o\n\t$(CC) main.o -o prog\n",
			"CFLAGS=-DFLAG=1 make; touch -d tomorrow main.o prog", "make", "./prog",
		},
		"cmake": {
			"CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_executable(${NAME} main.c)\n",
			"CFLAGS=-DFLAG=1 cmake -B build -DNAME=prog; cmake --build build", "cd build && make", "build/prog",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := pt.New(t, map[string]string{"main.c": printsFlag, c.file: c.text}, c.build, c.run)
			pt.Shell(t, p.Env, p.Root, c.first)
			if got := buildAndRun(t, p, project.Settings{"CFLAGS": "-UFLAG -DFLAG=2"}); got != "2" {
				t.Errorf("the program printed %q, so it is the old one", got)
			}
		})
	}
}

func TestAbsolutePathsLeadToTheCopy(t *testing.T) {
	env := pt.Env(t)
	root, alias := filepath.Join(env.Get("HOME"), "my project"), filepath.Join(t.TempDir(), "alias")
	pt.Write(t, filepath.Join(root, "inner.sh"), "touch '"+root+"/inner'\n")
	pt.Write(t, root+"2/data", "sibling ")
	pt.Check(t, os.Symlink(root, alias))
	pt.Check(t, os.Symlink(root, filepath.Join(root, "self")))
	p := pt.Must(project.Open(env, "/", alias))
	_, _, err := p.Init(project.Settings{})
	pt.Check(t, err)
	pt.Must(p.SetScript("", project.CompileScript, strings.Join([]string{
		"set -e", `touch "` + root + `/quoted"`, "touch " + strings.ReplaceAll(root, " ", `\ `) + "/escaped", `touch "` + alias + `/aliased"`,
		`touch ~/my\ project/tilde "$HOME/my project/home" "$OUT" self/linked`, "sh inner.sh",
	}, "\r\n")))
	pt.Must(p.SetScript("run", project.ExecuteScript, `cat "`+root+`2/data"; echo *`))
	const want = "sibling aliased escaped home inner inner.sh linked quoted self setting tilde\n"
	if got := buildAndRun(t, p, project.Settings{"OUT": root + "/setting"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScopeLimitsTheCopy(t *testing.T) {
	p := pt.New(t, map[string]string{"a.c": "", "b.c": "", "data/in": "", "photos/x": ""}, "true", "echo * data/*")
	pt.Check(t, p.SetScope("run", []string{"a.c", "data"}))
	if got := buildAndRun(t, p, nil); got != "a.c data data/in\n" {
		t.Errorf("copied %q", got)
	}
}

func TestHugeProjectsAreRefused(t *testing.T) {
	p := pt.New(t, map[string]string{"sparse": ""}, "true", "true")
	pt.Check(t, os.Truncate(p.Path("sparse"), 5<<30))
	if _, err := scratch.New(t.Context(), p, "run", nil); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestWriteStaysInTheCopy(t *testing.T) {
	p, outside := pt.New(t, nil, "true", "true"), pt.Dir(t, map[string]string{"x.h": "theirs"})
	pt.Check(t, os.Symlink(outside, p.Path("vendor")))
	scratch := pt.Must(scratch.New(t.Context(), p, "run", nil))
	defer scratch.Remove()
	if err := scratch.Write("vendor/x.h", nil); err == nil || pt.Read(t, outside+"/x.h") != "theirs" {
		t.Errorf("wrote through a link: %v", err)
	}
}

func TestAbandonedCopiesAreSwept(t *testing.T) {
	p := pt.New(t, nil, "true", "true")
	base := filepath.Join(p.Env.Get("LATHE_HOME"), "scratch")
	live := pt.Must(scratch.New(t.Context(), p, "run", nil))
	pt.Write(t, filepath.Join(base, "lathe-dead", "lock"), "")
	for _, lock := range pt.Must(filepath.Glob(base + "/*/lock")) {
		pt.Check(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))
	}
	pt.Must(scratch.New(t.Context(), p, "run", nil)).Remove()
	if _, err := os.Stat(live.Root); err != nil {
		t.Errorf("a copy in use was removed: %v", err)
	}
	live.Remove()
	pt.NoScratchLeft(t, p.Env)
}

func TestLargeFilesMoveFromCopyToCopy(t *testing.T) {
	t.Parallel()
	data := strings.Repeat("0123456789", 10_000)
	p := pt.New(t, map[string]string{"data/read": data, "data/written": data, "data/edited": data}, "true",
		"head -qc 2 data/*; printf XX | dd of=data/written conv=notrunc; touch -r data/read data/written")
	time.Sleep(2100 * time.Millisecond) // A file that has only just changed is always copied.
	if got := buildAndRun(t, p, nil); got != "010101" {
		t.Fatalf("the first run read %q", got)
	}
	kept := pt.Must(filepath.Glob(filepath.Join(p.Env.Get("LATHE_HOME"), "data", "*")))
	if len(kept) != 2 {
		t.Fatalf("kept %q, want the two unwritten files", kept)
	}
	// The mark shows which files the next copy did not read from the project.
	for _, file := range kept {
		pt.Write(t, file, "KK")
	}
	edited := pt.Must(os.Stat(p.Path("data/edited"))).ModTime()
	pt.Write(t, p.Path("data/edited"), "EE"+data[2:])
	pt.Check(t, os.Chtimes(p.Path("data/edited"), time.Time{}, edited))
	if got := buildAndRun(t, p, nil); got != "EEKK01" {
		t.Errorf("the second run read %q", got)
	}
}

func FuzzRewrittenPathsReadAsTheOriginals(f *testing.F) {
	p := pt.New(f, nil, "true", "true")
	scratch := pt.Must(scratch.New(f.Context(), p, "run", nil))
	f.Cleanup(scratch.Remove)
	f.Add("CC=/usr/bin/gcc $(TOP)/bin/gcc -I", "/include '/usr/bin/../bin/cc'")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + p.Root + after
		if got := scratch.Original(scratch.Env(project.Settings{"X": text}, 1).Get("X")); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
