package terminal

import (
	"strings"
	"testing"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/tools"
)

func TestEachFrontEndWordsEveryRemedy(t *testing.T) {
	for _, action := range remedy.Actions() {
		r := action.Of("7")
		if agent, person := tools.Wording.Name(r), Wording(nil).Name(r); agent == "" || person == "" {
			t.Errorf("%q is %q for an agent and %q for a person", remedy.Say(r), agent, person)
		}
	}
}

func TestAUsersTextIsNotReworded(t *testing.T) {
	var out strings.Builder
	p := NewPrinter(&out, nil)
	p.Flags = map[string]string{"timeout_seconds": "--timeout"}
	p.Error(remedy.Error("gather_data is no source: ", remedy.Analyze, " with a larger ", remedy.Argument("timeout_seconds")))
	if want := "lathe: gather_data is no source: run `lathe analyze` with a larger --timeout\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
