package tune

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/workspace/project"
)

// warningList grows by those whose condition holds.
type warningList []string

func (w *warningList) add(condition bool, format string, args ...any) {
	if condition {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

// timingWarnings says where the times may mislead, or the outputs were not compared.
func (b *bench) timingWarnings(threads int, doubt string) (w warningList) {
	const wideSpread = 1.3
	typical, fastest, slowest := median(b.baseline.Times), slices.Min(b.baseline.Times), slices.Max(b.baseline.Times)
	w.add(len(b.expected.Unstable) > 0, "Not compared, because it differs between runs of the same program: %s.", strings.Join(b.expected.Unstable, ", "))
	w.add(typical < shortRun, "The program runs for only %.0f ms: use an input that takes about a second.", typical*1000)
	w.add(doubt != "", "This result is not conclusive: %s.", doubt)
	w.add(doubt == "" && typical >= shortRun && slowest > wideSpread*fastest,
		"The same program took from %.2f to %.2f s. Such noise hides gains: measure again when the machine is idle.", fastest, slowest)
	w.add(threads > b.cpus, "The %d threads outnumber the %d CPUs.", threads, b.cpus)
	return w
}

func (b *bench) warnings(r *Result, best *variant) []string {
	warnings := append(warningList(b.buildWarnings()), b.timingWarnings(r.Threads, r.Doubt)...)
	add := warnings.add
	add(!r.Verified, "The result is unverified: the program prints nothing steady to compare, and the configuration has no validate.sh.")
	add(r.Differs != "", "As allowed, the output is not the original's: %s. It was compared with the rewritten program's on one thread.", r.Differs)
	add(r.Threads == 1, "With one thread no pragma can pay.")
	add(best != b.baseline && r.Outcome == Valid && !best.checked, "Time ran out before this set was checked on another thread count, for races and with another compiler.")
	obstacle, oneCompiler := strings.CutPrefix(r.CompilerCheck, skippedPrefix)
	add(oneCompiler, "This set was not checked with a second compiler: %s.", obstacle)
	add(r.Speedup() > float64(r.Threads)*1.1, "The speed-up exceeds the %d threads, which points to cache effects or a busy machine.", r.Threads)
	add(r.NoGain && r.Doubt == "", "These suggestions are not measurably faster than the unpatched program.")
	return warnings
}

// buildWarnings says where the measured build may not be the one that the user has in mind.
func (b *bench) buildWarnings() (warnings []string) {
	if sources := slices.Sorted(maps.Keys(b.swaps)); len(sources) > 0 {
		warnings = append(warnings, fmt.Sprintf("gcc compiled %s, which clang rejects even unpatched (%s). To measure a build with gcc alone, set CC and CXX in %s.",
			someOf(sources), b.swaps[sources[0]], b.settingsFile()))
	}
	if b.isUnoptimized() {
		remedy := "add -O2 to CFLAGS and CXXFLAGS in " + b.settingsFile()
		if optimizing.MatchString(b.settings["CFLAGS"]) && optimizing.MatchString(b.settings["CXXFLAGS"]) {
			remedy = "pass $CFLAGS and $CXXFLAGS, or -O2, to the compiler in " + b.config.Compile + " or in the build files that it uses"
		}
		warnings = append(warnings, "The program was built without optimization, so an optimized build may gain less, or from other loops: "+remedy+", and tune again.")
	}
	return warnings
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

var optimizing = regexp.MustCompile(`(^|\s)-O([^0]|$)`)

// isUnoptimized reports whether the unpatched build optimized nothing, or left out a source that has a suggestion.
func (b *bench) isUnoptimized() bool {
	optimized := map[string]bool{}
	for _, c := range b.baseline.compiled {
		optimized[c.Source] = optimized[c.Source] || c.Optimized
	}
	for _, s := range b.analysis.Suggestions {
		if is, compiled := optimized[b.analysis.Loops[s.Loop].File]; compiled && !is {
			return true
		}
	}
	return len(optimized) > 0 && !slices.Contains(slices.Collect(maps.Values(optimized)), true)
}

// settingsFile returns the path of the file that the parallel settings came from.
func (b *bench) settingsFile() string {
	if b.project.HasSettings(project.Parallel) {
		return b.project.ScriptPath("", string(project.Parallel))
	}
	return b.project.ScriptPath("", string(project.Sequential))
}
