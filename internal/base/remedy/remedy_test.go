package remedy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

var numbered = Wording{Verb: "do", Name: func(r Remedy) string { return fmt.Sprint("#", int(r.Action), r.Subjects) }}

func TestRemediesSurviveWrappingAndJSON(t *testing.T) {
	inner := Error(fs.ErrNotExist, ": ", Reset)
	err := errors.Join(fmt.Errorf("opening %q: %w, twice", "run a reset", inner), Error("Stale. ", Apply.Of("3"), ", see ", Initialize.Name()))
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
	sent, _ := json.Marshal(Say(err))
	var received Text
	if err := json.Unmarshal(sent, &received); err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("opening \"run a reset\": file does not exist: do #%d [], twice\nStale. Do #%d [3], see #%d []", Reset, Apply, Initialize)
	if got := received.In(numbered); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if received.String() != err.Error() {
		t.Errorf("%q differs from %q", received, err)
	}
}

func TestATextWithoutRemediesIsAString(t *testing.T) {
	if sent, _ := json.Marshal(Join(" ", Say("one"), nil, Say(2, ""))); string(sent) != `"one 2"` {
		t.Errorf("got %s", sent)
	}
}
