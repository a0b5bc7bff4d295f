package releasetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

// frozen writes a test's record when recording. Otherwise it reads the record into want, and reports true.
func frozen[T any](t *testing.T, now T, want *T) bool {
	path := "testdata/" + strings.TrimPrefix(t.Name(), "Test") + ".json"
	if *released == "" {
		pt.Check(t, json.Unmarshal([]byte(pt.Read(t, path)), want))
		return true
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	pt.Check(t, encoder.Encode(now))
	pt.Write(t, path, content.String())
	return false
}

// step is the shape of one answer.
type step struct {
	Tool string `json:"tool"`
	Call string `json:"call"`
	// Keys has each path into the answer, with its JSON types, or with its values if a program would branch on them.
	Keys map[string]string `json:"keys"`
	// empty has the paths whose values are all false, 0, null or empty.
	empty map[string]bool
}

var (
	// decisive keys have values that are part of the promise.
	decisive = strings.Fields(`status isError exit_status http_status returncode action outcome state mode type coverage ranked_by time_source
		applied applied_now not_applied rolled_back not_rolled_back skipped applied_suggestions rolled_back_suggestions suggestion_ids
		cleared_before_tuning stale done complete truncated initialized changed result_valid algorithm kind severity tool`)
	// byChance are keys whose presence depends on the machine's speed.
	byChance = []string{"run_auto_tuning.warnings", "get_hotspots.warning", "get_project_status.job.progress.total"}
	// corrected are keys that the release filled wrongly for these programs: it told a loop that scrambles one number to seed each iteration.
	corrected = regexp.MustCompile(`\.hints?(\[\])?$`)
)

// outline adds a value to the step's keys.
func (s *step) outline(path, key string, value any, found map[string][]string) {
	if slices.Contains(byChance, s.Tool+path) {
		return
	}
	kind, isEmpty := "null", true
	switch value := value.(type) {
	case object:
		kind, isEmpty = "object", len(value) == 0
		for key, member := range value {
			s.outline(path+"."+key, key, member, found)
		}
	case []any:
		kind, isEmpty = "array", len(value) == 0
		for _, item := range value {
			s.outline(path+"[]", key, item, found)
		}
	case nil:
	default:
		kind, isEmpty = strings.Replace(fmt.Sprintf("%T", value), "float64", "number", 1), value == false || value == "" || value == 0.0
		if slices.Contains(decisive, key) || key == "project_path" && value == "." {
			kind = string(pt.Must(json.Marshal(value)))
		}
	}
	s.empty[path] = isEmpty && (found[path] == nil || s.empty[path])
	found[path] = append(found[path], kind)
}

// transcript collects a test's steps, and compares them with the release's when the test ends.
type transcript struct{ steps []step }

func newTranscript(t *testing.T) *transcript {
	tr := &transcript{}
	t.Cleanup(func() {
		var want []step
		if !t.Failed() && frozen(t, tr.steps, &want) {
			for _, fault := range breaches(want, tr.steps) {
				t.Error(fault)
			}
		}
	})
	return tr
}

func (tr *transcript) note(tool, call string, answer object) {
	s, found := step{Tool: tool, Call: call, Keys: map[string]string{}, empty: map[string]bool{}}, map[string][]string{}
	s.outline("", "", decode(string(pt.Must(json.Marshal(answer)))), found)
	delete(found, "")
	for path, kinds := range found {
		s.Keys[path] = strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), " | ")
	}
	tr.steps = append(tr.steps, s)
}

// breaches lists what would break a program. New keys do not, but a key that the release leaves out
// for want of a value must stay out, since a program may test for its presence.
func breaches(want, got []step) (faults []string) {
	if !slices.EqualFunc(want, got, func(x, y step) bool { return x.Call == y.Call }) {
		return []string{"the steps are not those of the record: see the package's comment"}
	}
	known := map[string]bool{}
	for _, s := range want {
		for path := range s.Keys {
			known[s.Tool+path] = true
		}
	}
	for i, was := range want {
		for _, path := range slices.Sorted(maps.Keys(was.Keys)) {
			now := strings.Split(got[i].Keys[path], " | ")
			if !corrected.MatchString(path) && slices.ContainsFunc(strings.Split(was.Keys[path], " | "), func(kind string) bool { return !slices.Contains(now, kind) }) {
				faults = append(faults, fmt.Sprintf("step %d, %s: %s was %s, and is now %q", i+1, was.Call, path, was.Keys[path], now))
			}
		}
		for path := range got[i].Keys {
			parent := path[:strings.LastIndex(path, ".")]
			if was.Keys[path] == "" && (parent == "" || was.Keys[parent] != "") && known[was.Tool+path] && got[i].empty[path] {
				faults = append(faults, fmt.Sprintf("step %d, %s: %s was left out, and is now there without a value", i+1, was.Call, path))
			}
		}
	}
	return faults
}

func TestTheRecordNoticesBreaches(t *testing.T) {
	steps := func(answers ...string) []step {
		var tr transcript
		for _, answer := range answers {
			tr.note("tool", "call", decode(answer))
		}
		return tr.steps
	}
	const first, second = `{"status": "success", "list": [{"id": "1"}], "none": []}`, `{"stale": true}`
	for answer, want := range map[string]string{
		`{"status": "success", "list": [{"id": "2", "new": 0}], "none": [1]}`:      "[]",
		`{"status": "partial", "list": [{"id": "1"}], "none": []}`:                 ".status",
		`{"status": "success", "list": [{"id": 1}], "none": []}`:                   ".list[].id",
		`{"status": "success", "list": [{"ID": "1"}], "none": []}`:                 ".list[].id",
		`{"status": "success", "list": [{"id": "1"}], "none": null}`:               ".none",
		`{"status": "success", "list": [{"id": "1"}], "none": [], "stale": false}`: ".stale",
	} {
		if got := fmt.Sprint(breaches(steps(first, second), steps(answer, second))); !strings.Contains(got, want) || want == "[]" && got != want {
			t.Errorf("%s gives %s, want %s", answer, got, want)
		}
	}
}
