package bytejson

import (
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

type place struct{ File string }

type sample struct {
	place
	At     time.Time
	ByFile map[string][]*place
	Pair   [2]string
	None   *place
}

func FuzzAnyBytesSurvive(f *testing.F) {
	for _, text := range []string{"", "café.c", "caf\xe9.c", "\ufffd \\ufffd", "\U0010f0e9", "\xf4\x8f", "\U0010ffff\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		build := func() sample {
			return sample{place{text}, time.Unix(1, 0).UTC(), map[string][]*place{text: {{text}, nil}}, [2]string{text, "x"}, nil}
		}
		given, want := build(), build()
		content, err := Marshal(struct{ Data any }{&given})
		if err != nil || !utf8.Valid(content) {
			t.Fatalf("%q, %v", content, err)
		}
		var got struct{ Data sample }
		if err := Unmarshal(content, &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]sample{want, want}, []sample{given, got.Data}, cmp.AllowUnexported(sample{})); diff != "" {
			t.Error(diff)
		}
	})
}
