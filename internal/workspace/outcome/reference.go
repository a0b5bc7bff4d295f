package outcome

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The tolerance for printed decimals when a patch reorders a floating-point sum or product.
// It covers the last of six significant digits, and residuals that are all rounding error.
const (
	relativeTolerance = 1e-5
	absoluteTolerance = 1e-12
)

var (
	wordPattern = regexp.MustCompile(`\d+:\d\d:\d\d|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\pL_]+|\S`)
	timeUnits   = strings.Fields("s ms us µs ns sec secs second seconds msec milliseconds microseconds")
	timeWords   = regexp.MustCompile(`(?i)time|elapsed|took|duration|finished|done in`)
)

// Reference is the unpatched program's output, without what varies between its own runs.
type Reference struct {
	streams map[string]*expectation
	// Unstable names the streams that vary too much to be compared.
	Unstable []string
}

type expectation struct {
	digest string
	lines  []string
	// By line: those that vary as a whole, and the numbers that vary in the others.
	noisyLines map[int]bool
	noisyWords map[[2]int]bool
}

// NewReference learns from one or more runs.
func NewReference(runs []Output) Reference {
	r := Reference{streams: map[string]*expectation{}}
	for _, name := range slices.Sorted(maps.Keys(runs[0])) {
		first := runs[0][name]
		e := &expectation{digest: first.digest, lines: strings.Split(first.text, "\n"), noisyLines: map[int]bool{}, noisyWords: map[[2]int]bool{}}
		if slices.ContainsFunc(runs[1:], func(run Output) bool {
			other, written := run[name]
			return !written || !e.learn(other)
		}) {
			r.Unstable = append(r.Unstable, name)
		} else {
			e.spreadOverTables()
			r.streams[name] = e
		}
	}
	return r
}

// learn marks what differs in another unpatched run, and reports whether the two have the same shape.
func (e *expectation) learn(other stream) bool {
	lines := strings.Split(other.text, "\n")
	if other.digest != e.digest || len(lines) != len(e.lines) {
		return false
	}
	for n, line := range lines {
		if line == e.lines[n] {
			continue
		}
		want, got := words(e.lines[n]), words(line)
		if len(want) != len(got) || slices.Equal(want, got) {
			e.noisyLines[n] = true
			continue
		}
		for i := range want {
			_, wantsNumber := number(want[i])
			if _, gotNumber := number(got[i]); want[i] != got[i] && wantsNumber && gotNumber {
				e.noisyWords[[2]int{n, i}] = true
			} else if want[i] != got[i] {
				e.noisyLines[n] = true
			}
		}
	}
	return true
}

// spreadOverTables treats a table's column as noise where most of it is, since a rounded time or
// share may be steady by chance. A table is a run of lines with equally many numbers.
func (e *expectation) spreadOverTables() {
	const fewestRows = 3
	places := make([][]int, len(e.lines))
	for n, line := range e.lines {
		if len(e.noisyWords) > 0 {
			places[n] = numberPlaces(line)
		}
	}
	for first, end := 0, 0; first < len(places); first = end {
		for end < len(places) && len(places[end]) == len(places[first]) {
			end++
		}
		for column := range places[first] {
			noisy := 0
			for n := first; n < end; n++ {
				if e.noisyWords[[2]int{n, places[n][column]}] {
					noisy++
				}
			}
			for n := first; n < end && noisy >= fewestRows && 2*noisy > end-first; n++ {
				// Lines that only look like the table's, such as a result after a list of times, have no noise of their own.
				if slices.ContainsFunc(places[n], func(i int) bool { return e.noisyWords[[2]int{n, i}] }) {
					e.noisyWords[[2]int{n, places[n][column]}] = true
				}
			}
		}
	}
}

func numberPlaces(line string) (places []int) {
	for i, word := range words(line) {
		if _, isNumber := number(word); isNumber {
			places = append(places, i)
		}
	}
	return places
}

// Verifies reports whether any of the output is steady enough to show a wrong result.
func (r Reference) Verifies() bool {
	for _, e := range r.streams {
		if e.digest != "" {
			return true
		}
		for n, line := range e.lines {
			if !e.noisyLines[n] && strings.TrimSpace(line) != "" && e.hasSteadyResult(n) {
				return true
			}
		}
	}
	return false
}

// hasSteadyResult is false for a line whose only numbers are noise, such as "took 1.3 s".
func (e *expectation) hasSteadyResult(n int) bool {
	want, noisy := words(e.lines[n]), false
	for i, word := range want {
		if _, isNumber := number(word); isNumber && !e.isNoise(n, want, i) {
			return true
		} else if isNumber {
			noisy = true
		}
	}
	return !noisy
}

// isNoise also covers a duration that happened to be equal in all unpatched runs.
func (e *expectation) isNoise(n int, want []string, i int) bool {
	return e.noisyWords[[2]int{n, i}] || i+1 < len(want) && slices.Contains(timeUnits, want[i+1]) && timeWords.MatchString(e.lines[n])
}

// Difference describes the first place where a run departs from the reference, or returns "".
func (r Reference) Difference(run Output, tolerant bool) string {
	for _, name := range slices.Sorted(maps.Keys(r.streams)) {
		e := r.streams[name]
		got, written := run[name]
		lines := strings.Split(got.text, "\n")
		switch {
		case !written:
			return name + " was not written"
		case got.digest != e.digest:
			return name + " differs"
		case len(lines) != len(e.lines):
			return fmt.Sprintf("%s has %d lines instead of %d", name, len(lines)-1, len(e.lines)-1)
		}
		for n, line := range lines {
			if line != e.lines[n] && !e.accepts(n, line, tolerant) {
				return fmt.Sprintf("line %d of %s is %.120q instead of %.120q", n+1, name, line, e.lines[n])
			}
		}
	}
	return ""
}

// accepts judges a line that differs from the expected one.
func (e *expectation) accepts(n int, line string, tolerant bool) bool {
	if e.noisyLines[n] {
		return true
	}
	want, got := words(e.lines[n]), words(line)
	if len(want) != len(got) || slices.Equal(want, got) {
		return false
	}
	for i := range want {
		if want[i] == got[i] {
			continue
		}
		a, wantsNumber := number(want[i])
		b, gotNumber := number(got[i])
		rounded := tolerant && strings.ContainsAny(want[i]+got[i], ".eE") &&
			math.Abs(a-b) <= absoluteTolerance+relativeTolerance*max(math.Abs(a), math.Abs(b))
		if excused := wantsNumber && gotNumber && (rounded || e.isNoise(n, want, i)); !excused {
			return false
		}
	}
	return true
}

func words(line string) []string {
	return wordPattern.FindAllString(line, -1)
}

func number(word string) (float64, bool) {
	value, err := strconv.ParseFloat(word, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}
