package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	sourceKey = "CMAKE_HOME_DIRECTORY"
	exportKey = "CMAKE_EXPORT_COMPILE_COMMANDS"
)

var cmakeFiles = generatorFiles{"CMakeLists.txt", "CMakeCache.txt", func(binary string) string { return cacheValue(binary, sourceKey) }}

func cacheValue(binary, key string) string {
	value, _ := cacheEntry(binary, key)
	return value
}

func cacheEntry(binary, key string) (value string, found bool) {
	cache, _ := os.ReadFile(filepath.Join(binary, "CMakeCache.txt")) // No cache, no value.
	for line := range strings.Lines(string(cache)) {
		if typed, found := strings.CutPrefix(line, key+":"); found {
			_, value, _ = strings.Cut(typed, "=")
			return strings.TrimSpace(value), true
		}
	}
	return "", false
}

func findCMake(r Request) (folders, bool) {
	presets, _ := ReadPresets(r.Env, r.Dir) // A fault in them matters only to a call that names one.
	return cmakeFiles.find(r.Dir, presets.folders())
}

// cmakeBuild is one call's use of CMake.
type cmakeBuild struct {
	Request
	folders
	arguments
	chosen    Preset
	generator string
}

func planCMake(r Request, f folders) (plan, error) {
	args, err := sortArguments(r.Args)
	if err != nil {
		return plan{}, err
	}
	b := cmakeBuild{Request: r, folders: f, arguments: args}
	notes, err := b.choosePreset()
	if err != nil {
		return plan{}, err
	}
	b.generator = cmp.Or(b.chosen.generator, cacheValue(b.binary, "CMAKE_GENERATOR"), r.Env.Get("CMAKE_GENERATOR"))
	var generatorOption []string
	if _, err := r.Env.LookPath("ninja"); b.generator == "" && err == nil && b.preset == "" {
		b.generator, generatorOption = "Ninja", []string{"-G", "Ninja"}
	}
	if r.Tests && (b.generator == "Ninja Multi-Config" || b.generator == "Xcode") {
		// ctest runs nothing without a configuration, and it must be the one that was built.
		first, _, _ := strings.Cut(cacheValue(b.binary, "CMAKE_CONFIGURATION_TYPES"), ";")
		b.config = cmp.Or(b.valueOf("-C", "--build-config"), b.config, b.chosen.configuration, first, "Debug")
	}

	filtered := slices.ContainsFunc(b.others, isTestFilter)
	narrows := r.Tests && filtered == (len(b.targets) == 0)
	configure, build := b.configure(generatorOption), b.build(b.targets)
	steps := []step{build}
	if r.Tests {
		steps = append(steps, b.ctest("--verbose")) // Only so does it show passing tests' cases, and UndefinedBehaviorSanitizer's findings.
	}
	if narrows {
		if configure.adjust = b.askForTargets; filtered {
			steps[0].adjust = b.buildOnlyTested
		} else {
			steps[1].adjust = b.testOnlyBuilt
		}
	}
	// Presets may have changed, or share a folder. To narrow a build, its tests must be known as they are now.
	if b.preset != "" || narrows || len(b.definitions) > 0 || !isGenerated(b.binary) || b.lacksDatabase() {
		steps = slices.Insert(steps, 0, configure)
	}
	return plan{b.locate(steps), notes, b.folders}, nil
}

// choosePreset sets the folder of the preset that the call names. Without one, it says what there is to choose from.
func (b *cmakeBuild) choosePreset() (notes []string, err error) {
	presets, err := ReadPresets(b.Env, b.source)
	if b.preset == "" {
		if names := presets.Names(); len(names) > 0 && b.Dir == b.source && (len(b.passedOver) > 0 || !slices.Contains(presets.folders(), b.binary)) {
			return append(b.choice(), fmt.Sprintf(`No preset was used. The project has %s: pass args ["--preset", %q].`, listed(names), names[0])), nil
		}
		return b.choice(), nil
	} else if err != nil {
		return nil, err
	}
	if b.chosen, err = presets.Find(b.preset, b.Tests); err != nil {
		return nil, err
	}
	b.binary = cmp.Or(b.chosen.Folder, filepath.Join(b.source, "build", b.chosen.Configure))
	return nil, nil
}

func (b cmakeBuild) configure(generator []string) step {
	where := []string{"-S", relative(b.Dir, b.source), "-B", relative(b.Dir, b.binary)}
	if b.preset != "" {
		where = append(where, "--preset="+b.chosen.Configure)
	}
	if b.lacksDatabase() {
		where = append(where, "-D"+exportKey+"=ON")
	}
	configure := b.step("cmake", slices.Concat(where, b.definitions, generator)...)
	// This is the default of a new folder. As an option, it would draw a warning from a project that compiles nothing.
	configure.Env = configure.Env.With(exportKey, cmp.Or(b.Env.Get(exportKey), "ON"))
	return configure
}

// lacksDatabase reports whether the folder was configured with no word on compile_commands.json, and has none.
func (b cmakeBuild) lacksDatabase() bool {
	value, listed := cacheEntry(b.binary, exportKey)
	return listed && value == "" && !isFile(filepath.Join(b.binary, databaseName))
}

func (b cmakeBuild) build(targets []string) step {
	build := b.step("cmake", "--build", relative(b.Dir, b.binary))
	if b.chosen.Build != "" {
		build = b.in(b.source).step("cmake", "--build", "--preset="+b.chosen.Build)
		build.paths.Dir = b.Dir
	}
	build.Args = append(build.Args, "--parallel", jobs(b.Env))
	if b.config != "" {
		build.Args = append(build.Args, "--config", b.config)
	}
	if len(targets) > 0 {
		build.Args = append(append(build.Args, "--target"), targets...)
	}
	if !b.Tests {
		build.Args = append(build.Args, b.others...)
	}
	if !slices.Contains(build.Args, "--") {
		build.Args = append(build.Args, "--")
	}
	if strings.HasPrefix(b.generator, "Ninja") {
		build.Args = append(build.Args, keepGoing("ninja")...)
	} else if b.generator == "" || b.generator == "Unix Makefiles" {
		build.Args = append(build.Args, keepGoing("make")...)
		// Keeps the lines of parallel compilers apart. A make too old for the option ignores the variable.
		build.Env = build.Env.With("GNUMAKEFLAGS", strings.TrimSpace("--output-sync=target "+b.Env.Get("GNUMAKEFLAGS")))
	}
	return build
}

func (b cmakeBuild) ctest(options ...string) step {
	dir := b.binary
	if b.chosen.Test != "" {
		dir, options = b.source, append([]string{"--preset=" + b.chosen.Test}, options...)
	}
	if b.config != "" && b.valueOf("-C", "--build-config") == "" {
		options = append(options, "-C", b.config)
	}
	test := b.in(dir).step("ctest", slices.Concat(options, b.others)...)
	test.paths.Dir, test.Env = b.Dir, test.Env.Without("CTEST_OUTPUT_ON_FAILURE")
	return test
}
