package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unicode/utf8"

	"lathe/internal/base/proc"
)

// MaxRecordedOutput is how much of the end of each stream a record keeps.
const MaxRecordedOutput = 64 << 10

// Run is an entry of execution_results.json. The fields are in the order of their keys,
// which DiscoPoP sorts. Suggestion ids are strings in one list and integers in the others.
type Run struct {
	Applied           []string  `json:"applied_suggestions"`
	Code              int       `json:"code"`
	Executed          *bool     `json:"executed"`
	Failed            []int     `json:"failed_suggestions"`
	Label             string    `json:"label"`
	TimeSources       []string  `json:"repetition_time_sources"`
	Times             []float64 `json:"repetition_times"`
	WallClockTimes    []float64 `json:"repetition_wall_clock_times"`
	Repetitions       int       `json:"repetitions"`
	Requested         []int     `json:"requested_suggestions"`
	Stderr            string    `json:"stderr"`
	Stdout            string    `json:"stdout"`
	ApplicationFailed bool      `json:"suggestion_application_failed"`
	Threads           int       `json:"thread_count"`
	Time              float64   `json:"time"`
	TimeAggregate     string    `json:"time_aggregate"`
	TimeSource        string    `json:"time_source"`
	TimedOut          bool      `json:"timeout_expired"`
	WallClockTime     float64   `json:"wall_clock_time"`
}

// Succeeded reports whether the script ran, with all its patches, and exited with 0.
func (r Run) Succeeded() bool {
	return r.Code == 0 && !r.TimedOut && !r.ApplicationFailed && (r.Executed == nil || *r.Executed)
}

// NewRun describes one or more repetitions of a script by the first that failed, or else by
// the one with the lower median time.
func NewRun(label string, threads int, ids []int, timing Timing, repetitions ...proc.Result) Run {
	run := Run{
		Applied: []string{}, Requested: append([]int{}, ids...), Failed: []int{}, Executed: new(true),
		Label: label, Threads: threads, Repetitions: len(repetitions), TimeAggregate: "median",
	}
	for _, id := range ids {
		run.Applied = append(run.Applied, strconv.Itoa(id))
	}
	var order []int
	for i, result := range repetitions {
		seconds, source := timing.Seconds(result)
		run.Times = append(run.Times, Milliseconds(seconds))
		run.TimeSources = append(run.TimeSources, source)
		run.WallClockTimes = append(run.WallClockTimes, Milliseconds(result.Elapsed.Seconds()))
		order = append(order, i)
	}
	if slices.Contains(run.TimeSources, Console) {
		order = slices.DeleteFunc(order, func(i int) bool { return run.TimeSources[i] != Console })
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(run.Times[a], run.Times[b]) })
	chosen := order[(len(order)-1)/2]
	if i := slices.IndexFunc(repetitions, func(r proc.Result) bool { return r.Code != 0 }); i >= 0 {
		chosen, run.TimeAggregate = i, "failed_run"
	}
	result := repetitions[chosen]
	run.Code, run.TimedOut = result.Code, result.TimedOut
	run.Stdout, run.Stderr = Tail(result.Stdout, MaxRecordedOutput), Tail(result.Stderr, MaxRecordedOutput)
	run.Time, run.TimeSource, run.WallClockTime = run.Times[chosen], run.TimeSources[chosen], run.WallClockTimes[chosen]
	return run
}

// Milliseconds rounds seconds to three decimals.
func Milliseconds(seconds float64) float64 {
	return math.Round(seconds*1000) / 1000
}

// Tail returns at most the last limit bytes of text, without half a character.
func Tail(text string, limit int) string {
	start := max(0, len(text)-limit)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// RunTable holds entries by configuration, script and settings file.
type RunTable[T any] map[string]map[string]map[string][]T

// Set replaces one list of entries.
func (t RunTable[T]) Set(config, script, settings string, entries []T) {
	if t[config] == nil {
		t[config] = map[string]map[string][]T{}
	}
	if t[config][script] == nil {
		t[config][script] = map[string][]T{}
	}
	t[config][script][settings] = entries
}

func (p *Project) runsPath() string {
	return filepath.Join(p.Root, Folder, "project", "execution_results.json")
}

// Runs reads the recorded runs, of which there may be none. It skips an entry of another shape, which Record keeps.
func (p *Project) Runs() (RunTable[Run], error) {
	var stored RunTable[json.RawMessage]
	if err := readJSON(p.runsPath(), &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the next recorded run sets the file aside and starts a new one", err)
	}
	table := RunTable[Run]{}
	for config, scripts := range stored {
		for script, files := range scripts {
			for settings, entries := range files {
				for _, entry := range entries {
					if run := (Run{}); json.Unmarshal(entry, &run) == nil {
						table.Set(config, script, settings, append(table[config][script][settings], run))
					}
				}
			}
		}
	}
	return table, nil
}

// Record appends a run, in place of any that had the same suggestions, threads and label.
// Other entries keep keys that lathe does not know.
func (p *Project) Record(ctx context.Context, config, script string, settings SettingsKind, run Run) error {
	path := p.runsPath()
	unlock, err := acquire(ctx, path+".lock", func() {})
	if err != nil {
		return err
	}
	defer unlock()

	var table RunTable[json.RawMessage]
	if err := readJSON(path, &table); err != nil && !errors.Is(err, fs.ErrNotExist) {
		if err := os.Rename(path, path+".damaged"); err != nil {
			return err
		}
		table = nil
	}
	if table == nil {
		table = RunTable[json.RawMessage]{}
	}
	script = filepath.Base(script)
	entries := slices.DeleteFunc(table[config][script][string(settings)], func(entry json.RawMessage) bool {
		var old Run
		return json.Unmarshal(entry, &old) == nil && old.Label == run.Label && old.Threads == run.Threads &&
			slices.Equal(old.Applied, run.Applied) && slices.Equal(old.Requested, run.Requested)
	})
	entry, err := json.Marshal(run)
	if err != nil {
		return err
	}
	table.Set(config, script, string(settings), append(entries, entry))
	return writeJSON(path, table)
}
