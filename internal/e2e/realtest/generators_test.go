package realtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

// adopt takes the scripts that `lathe parallelize` works out.
func (r tree) adopt(request setup.Request) {
	r.Helper()
	request.Env, request.Dir, request.Target = r.Env, r.Root, "."
	r.untouched(func() { pt.Must(setup.Setup(r.Context(), request)) })
	pt.Must(r.SetScript("", project.CompileScript, *r.Script(setup.ProfileConfig, project.CompileScript)))
	pt.Must(r.SetScript("run", project.ExecuteScript, *r.Script(setup.ProfileConfig, project.ExecuteScript)))
}

func TestAPresetIsFoundByItsFolder(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nif(NOT BOARD)\n  message(FATAL_ERROR unset)\nendif()\nadd_executable(prog main.c k.c)\n",
		"CMakePresets.json": `{"version": 3, "buildPresets": [{"name": "dev", "configurePreset": "dev"}], "configurePresets": [{"name": "alt", "binaryDir": "out/alt"},
			{"name": "dev", "generator": "Ninja", "binaryDir": "${sourceDir}/out/dev", "cacheVariables": {"BOARD": "2", "CMAKE_C_COMPILER": "/usr/bin/gcc"}}]}`,
		"main.c": caller("k"), "k.c": kernel("k"),
	}, "true", "true")
	r.adopt(setup.Request{Run: "out/dev/prog"})
	r.gather("45 ")
}

func TestMesonKeepsTheUsersOptions(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"meson.build": "project('p', 'c')\nexecutable('sum', 'src/main.c', 'src/k.c')\n", "src/main.c": caller("k"),
		"src/k.c": "#ifndef NDEBUG\n#error the option was lost\n#endif\n" + kernel("k"),
	}, "true", "true")
	r.shell("meson setup build -Db_ndebug=true")
	r.adopt(setup.Request{})
	r.gather("45 ")
}

func TestTheBuildIsEditedOnRequestAndRolledBackWithTheRest(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"Makefile": "CC = /usr/bin/gcc\nCFLAGS = -O2\nprog: main.c k.c\n\t$(CC) $(CFLAGS) $^ -o $@\n", "main.c": caller("k"),
		"k.c": strings.Replace(kernel("k"), "sum += 100;", "", 1),
	}, "make", "./prog")
	original, a := pt.Files(t, r.Root), r.gather("45 ")
	isEdited := func() bool { return strings.Contains(pt.Read(t, r.Path("Makefile")), "-O2\nCFLAGS += -fopenmp\n") }
	apply := func(ids ...string) pipeline.Change { return pt.Must(pipeline.Apply(t.Context(), r.Project, ids, nil)) }
	if alone := apply(patch.BuildName); len(alone.Faults) != 1 || len(apply(allIDs(a)...).Done) != 1 || isEdited() {
		t.Fatalf("the build was edited without need, or unasked: %+v", alone)
	}
	if change := apply(patch.BuildName); !isEdited() || pt.Must(a.Freshness(t.Context(), r.Project)).Stale() {
		t.Fatalf("the edit is missing, or counts as the user's: %+v", change)
	}
	r.shell("make && nm prog | grep -q GOMP_parallel && rm prog")

	pt.Must(pipeline.Clear(t.Context(), r.Project, nil))
	if diff := cmp.Diff(original, pt.Files(t, r.Root)); diff != "" {
		t.Errorf("after clearing: %s", diff)
	}
	pt.Must(pipeline.Reapply(t.Context(), r.Project, nil))
	result := pt.Must(tune.Run(t.Context(), r.Project, tune.Options{Config: "run", Selection: allIDs(a), Apply: true, Timeout: 5 * time.Minute}))
	if !isEdited() || result.Outcome != tune.Valid {
		t.Errorf("loading or tuning lost the edit: %+v", result)
	}
	change := pt.Must(pipeline.Rollback(t.Context(), r.Project, allIDs(a), nil))
	if diff := cmp.Diff(original, pt.Files(t, r.Root)); diff != "" || !slices.Contains(change.Done, patch.BuildID) {
		t.Errorf("after rolling back %v: %s", change.Done, diff)
	}
}
