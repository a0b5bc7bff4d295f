package tune

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

const (
	// raceThreads is odd, so that chunks seldom end where the data's own blocks do.
	raceThreads = 3
	// The sanitized run of the timed input is ended after this many times the unpatched time, or after minRaceRun.
	raceRunFactor = 2
	minRaceRun    = 3 * time.Second
	// maxRaceMegabytes ends a sanitized run before its shadow memory fills the machine.
	maxRaceMegabytes = 4096
	// profiledRaceRun bounds the run of the profiled input, which was small enough for the slower profiler.
	profiledRaceRun = 10 * time.Minute
)

var (
	raceSummary = regexp.MustCompile(`(?m)^SUMMARY: ThreadSanitizer: data race (.*)$`)
	// racePosition differs between a patched and an unpatched build.
	racePosition = regexp.MustCompile(`(:\d+)+|\+0x[0-9a-f]+|\(BuildId: \w+\)|\.omp_outlined\S*`)
)

// verify checks a would-be winner in ways that its timed runs did not.
func (b *bench) verify(ctx context.Context, v *variant) error {
	if v.checked || v.Outcome != Valid {
		return nil
	}
	err := b.checkOnMoreThreads(ctx, v)
	if err == nil && v.Outcome == Valid {
		b.buildAhead(ctx, b.checkingRecipes(ctx, v.suggestions)...)
		err = b.checkForRaces(ctx, v)
	}
	if err == nil && v.Outcome == Valid {
		err = b.checkWithOtherCompiler(ctx, v)
	}
	v.checked = err == nil
	return err
}

// checkingRecipes returns the first builds of the checks with ThreadSanitizer and with the other compiler.
func (b *bench) checkingRecipes(ctx context.Context, suggestions set) (recipes []recipe) {
	if configs := b.sanitizedConfigs(suggestions); len(configs) > 0 && b.has(clangFamily) && toolchain.Archer(ctx, b.project.Env, *b.compilers.clang) != "" {
		recipes = append(recipes, sanitizedRecipe(suggestions, configs[0]))
	}
	for _, other := range []family{gccFamily, clangFamily} {
		if b.callsOtherThan(other) && b.has(other) {
			recipes = append(recipes, b.using(other).timedRecipe(suggestions))
		}
	}
	return recipes
}

func sanitizedRecipe(suggestions set, config project.Configuration) recipe {
	return recipe{suggestions: suggestions, config: config.Name, script: config.Compile, instead: clangFamily, sanitized: true}
}

// checkOnMoreThreads runs a variant once, untimed, with its iterations shared out differently.
func (b *bench) checkOnMoreThreads(ctx context.Context, v *variant) error {
	other := *v
	other.env = withThreads(v.env, b.threads+1)
	other.runs, other.Times, other.losses = nil, nil, nil
	err := b.runAndCheck(ctx, &other, checkSlowdown*b.baseline.limit())
	if other.Outcome != Valid {
		v.reject(other.Outcome, other.Code, fmt.Errorf("on %d threads, %w", b.threads+1, other.fault))
	}
	return err
}

// withThreads is for more threads than CPUs, where waiting by spinning would crawl.
func withThreads(env proc.Env, threads int) proc.Env {
	return env.With("OMP_NUM_THREADS", strconv.Itoa(threads)).With("OMP_WAIT_POLICY", "passive")
}

// checkForRaces rejects a variant in which ThreadSanitizer finds a race that the unpatched program lacks.
func (b *bench) checkForRaces(ctx context.Context, v *variant) error {
	configs := b.sanitizedConfigs(v.suggestions)
	found, err := b.sanitize(ctx, v.suggestions, configs)
	if v.raceCheck = found.coverage; err != nil || len(found.races) == 0 {
		return err
	}
	if b.ownRaces == nil {
		own, err := b.sanitize(ctx, nil, b.sanitizedConfigs(nil))
		if err != nil {
			return err
		}
		b.ownRaces = &own
	}
	for _, r := range found.races {
		if !slices.ContainsFunc(b.ownRaces.races, r.resembles) {
			v.reject(Invalid, 0, fmt.Errorf("ThreadSanitizer found a data race at %s on the input of %q; "+
				"an analysis names the dependency once a profiled configuration has it", r.place, r.config))
			return nil
		}
	}
	v.raceCheck += ", apart from races that the unpatched program has too"
	return nil
}

type dataRace struct{ place, config string }

func (r dataRace) resembles(other dataRace) bool {
	return racePosition.ReplaceAllString(r.place, "") == racePosition.ReplaceAllString(other.place, "")
}

// sanitized is what ThreadSanitizer saw. Coverage says of which runs, or why there were none.
type sanitized struct {
	races    []dataRace
	coverage string
}

// skippedPrefix starts the account of a check that could not be made.
const skippedPrefix = "skipped: "

func skipped(format string, args ...any) sanitized {
	return sanitized{coverage: skippedPrefix + fmt.Sprintf(format, args...)}
}

// sanitize runs a set under ThreadSanitizer.
func (b *bench) sanitize(ctx context.Context, suggestions set, configs []project.Configuration) (sanitized, error) {
	if b.compilers.clang == nil {
		return skipped("there is no clang"), nil
	}
	archer := toolchain.Archer(ctx, b.project.Env, *b.compilers.clang)
	if archer == "" {
		return skipped("%s has no Archer, which comes with its OpenMP library", b.compilers.clang.CC), ctx.Err()
	}
	var result sanitized
	var covered []string
	swaps := map[string]bool{}
	problem := "the profiled configuration is gone"
	for _, config := range configs {
		races, ending, err := b.runSanitized(ctx, suggestions, config, archer, swaps)
		switch {
		case err != nil:
			return sanitized{}, err
		case len(races) > 0:
			result.races = append(result.races, races...)
			fallthrough
		case ending == "":
			covered = append(covered, strconv.Quote(config.Name))
		case ending == cutShort:
			covered = append(covered, "the start of "+strconv.Quote(config.Name))
		default:
			problem = ending
		}
	}
	if len(covered) == 0 {
		return skipped("%s", problem), nil
	}
	result.coverage = "no race on " + strings.Join(covered, " and ")
	if len(swaps) > 0 {
		result.coverage += ", with gcc for what clang rejects (" + someOf(slices.Sorted(maps.Keys(swaps))) + ")"
	}
	return result, nil
}

// sanitizedConfigs adds the timed input to the profiled one, where a dependency that the profile lacked may race
// without changing the output. A set that is proved for the same build has none of those.
func (b *bench) sanitizedConfigs(suggestions set) (configs []project.Configuration) {
	if profiled, err := b.project.Configuration(b.analysis.Config); err == nil {
		configs = append(configs, profiled)
	}
	isFirm := len(configs) > 0 && areEqual(configs[0].Compile, b.config.Compile) && len(suggestions) > 0 && !slices.ContainsFunc(suggestions, func(x pipeline.Suggestion) bool {
		return x.Rewrite != nil || b.analysis.LoopOf(x).Evidence.Basis != verdict.Proved
	})
	// The input for a launcher may be too much for this machine.
	if !isFirm && !b.timesProfiledInput() && len(b.launcher) == 0 {
		configs = append(configs, b.config)
	}
	return configs
}

// timesProfiledInput also holds for two configurations with equal scripts.
func (b *bench) timesProfiledInput() bool {
	profiled, err := b.project.Configuration(b.analysis.Config)
	return err == nil && areEqual(profiled.Execute, b.config.Execute) && areEqual(profiled.Compile, b.config.Compile)
}

func areEqual(script, other string) bool {
	first, _ := os.ReadFile(script) // A script that cannot be read fails when it is run.
	second, _ := os.ReadFile(other)
	return bytes.Equal(first, second)
}

const cutShort = "cut short"

// runSanitized returns the races of one run and, unless the run succeeded, how it ended.
// It adds to swaps the sources that gcc had to compile.
func (b *bench) runSanitized(ctx context.Context, suggestions set, config project.Configuration, archer string, swaps map[string]bool) ([]dataRace, string, error) {
	v := &variant{Trial: Trial{Outcome: Valid}, suggestions: suggestions}
	defer v.discard()
	build, err := b.buildCopy(ctx, v, sanitizedRecipe(suggestions, config))
	if err != nil || v.Outcome != Valid {
		return nil, v.Detail, err
	}
	if build.Code != 0 {
		return nil, "the build with ThreadSanitizer " + build.Ending(), nil
	}
	compiled, err := wrapper.Compilations(v.scratch.Spare)
	if err != nil {
		return nil, "", err
	}
	for _, c := range compiled {
		if c.Swapped != "" {
			swaps[c.Source] = true
		}
	}
	log := filepath.Join(v.scratch.Spare, "races")
	options := fmt.Sprintf("ignore_noninstrumented_modules=1 exitcode=0 report_thread_leaks=0 log_path=%s hard_rss_limit_mb=%d", log, maxRaceMegabytes)
	// A distribution's sanitizer may look only for a symbolizer that was not installed with it.
	for _, name := range []string{fmt.Sprint("llvm-symbolizer-", b.compilers.clang.Major), "llvm-symbolizer", "addr2line"} {
		if path, err := b.project.Env.LookPath(name); err == nil {
			options += fmt.Sprintf(" external_symbolizer_path=%q", path)
			break
		}
	}
	command := proc.Command{Timeout: profiledRaceRun, Env: withThreads(v.env, raceThreads).With("OMP_TOOL_LIBRARIES", archer).With("TSAN_OPTIONS", options)}
	if config.Name != b.analysis.Config || b.analysis.HasGaps {
		command.Timeout = max(minRaceRun, raceRunFactor*b.baseline.runs[len(b.baseline.runs)-1].Elapsed)
	}
	run, err := v.scratch.Run(ctx, config.Execute, command)
	if err != nil {
		return nil, "", err
	}
	var races []dataRace
	var ending string
	logs, _ := filepath.Glob(log + ".*") // The pattern is valid.
	for _, path := range logs {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, "", err
		}
		text := strings.ReplaceAll(string(content), v.scratch.Root+"/", "")
		for _, match := range raceSummary.FindAllStringSubmatch(v.scratch.Original(text), -1) {
			races = append(races, dataRace{strings.TrimSpace(match[1]), config.Name})
		}
		if strings.Contains(text, "hard rss limit exhausted") {
			ending = cutShort
		}
	}
	if run.TimedOut {
		ending = cutShort
	} else if run.Code != 0 {
		ending = cmp.Or(ending, "the run under ThreadSanitizer "+run.Ending())
	}
	return races, ending, nil
}
