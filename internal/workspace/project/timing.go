package project

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
)

const (
	timingFile    = "execution_time.json"
	defaultTiming = `<DP_EXEC_TIME>\s*([-+0-9.eE]+)\s*</DP_EXEC_TIME>`
)

// Where a run's time came from.
const (
	WallClock         = "wall_clock"
	Console           = "console"
	WallClockFallback = "wall_clock_fallback"
)

// Timing says how a configuration's runs are timed. The zero value uses the wall clock.
type Timing struct {
	enabled bool
	// pattern is nil when timing is off or its expression is unusable.
	pattern *regexp.Regexp
}

// Timing reads a configuration's execution_time.json. A missing or malformed one means off.
func (p *Project) Timing(config string) Timing {
	var file struct {
		Enabled bool
		Regex   string
	}
	if readJSON(p.ScriptPath(config, timingFile), &file) != nil || !file.Enabled {
		return Timing{}
	}
	pattern, err := regexp.Compile(cmp.Or(file.Regex, defaultTiming))
	if err != nil || pattern.NumSubexp() == 0 {
		return Timing{enabled: true}
	}
	return Timing{enabled: true, pattern: pattern}
}

// Seconds returns the time of a run and its source.
func (t Timing) Seconds(run proc.Result) (float64, string) {
	if !t.enabled {
		return run.Elapsed.Seconds(), WallClock
	}
	if t.pattern != nil {
		matches := t.pattern.FindAllStringSubmatch(run.Stdout, -1)
		if matches == nil {
			matches = t.pattern.FindAllStringSubmatch(run.Stderr, -1)
		}
		if matches != nil {
			seconds, err := strconv.ParseFloat(strings.TrimSpace(matches[len(matches)-1][1]), 64)
			if err == nil && seconds > 0 && !math.IsInf(seconds, 0) {
				return seconds, Console
			}
		}
	}
	return run.Elapsed.Seconds(), WallClockFallback
}

// Strip removes the times that a program printed, which are no part of its result.
func (t Timing) Strip(output string) string {
	if t.pattern == nil {
		return output
	}
	return t.pattern.ReplaceAllString(output, "")
}
