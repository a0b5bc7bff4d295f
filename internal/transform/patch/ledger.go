package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

// keptVersions is for how many texts of one file the ledger remembers patches that are no longer there.
const keptVersions = 16

// ledger remembers the patches that lathe has written, also after they have gone: version control can bring
// one back at any time. Which of them are applied is read from the files. It needs nothing of the analysis.
type ledger struct {
	// Serial rises with every write.
	Serial int `json:"serial"`
	// Patches has the oldest first.
	Patches []*record `json:"patches"`
	// Bases has the text behind each Hunk.Base.
	Bases map[string]base `json:"bases"`
	Saved []int           `json:"saved,omitempty"`
	// Pending is set while files are written that a crash could leave at odds.
	Pending []pendingWrite `json:"pending,omitempty"`
	// Unanchored are patches of version 1 whose analysed source was lost. They become records if it turns up.
	Unanchored []Patch `json:"unanchored,omitempty"`
}

// record is one patch as it was written.
type record struct {
	ID    int    `json:"id"`
	Hunks []Hunk `json:"hunks"`
	// Function is the one that the first hunk is in, or "".
	Function string `json:"function,omitempty"`
	// Expected says that it was in the sources when lathe last changed them. Only then is an edited one taken for it.
	Expected bool `json:"expected,omitempty"`
	// Abandoned says that a reset could not roll it back, so that it no longer stands in the way of an analysis.
	Abandoned bool `json:"abandoned,omitempty"`
	// IsRepair is that of the Rewrite.
	IsRepair bool `json:"is_repair,omitempty"`
}

// newRecord takes the base of the first hunk.
func newRecord(id int, hunks []Hunk, base *Source) *record {
	word, _ := base.TokenFrom(hunks[0].Start)
	return &record{ID: id, Hunks: hunks, Function: base.code().function(word), Expected: true}
}

type base struct {
	Text string `json:"text"`
	// Strangers had OpenMP of their own when the first patch was written. A moved patch is not looked for there.
	Strangers []string `json:"strangers,omitempty"`
}

func loadLedger(p *project.Project) (*ledger, error) {
	l := &ledger{}
	if _, err := p.Store().Load(store.Ledger, l, fromVersion1); err != nil {
		return nil, err
	}
	if l.Bases == nil {
		l.Bases = map[string]base{}
	}
	l.anchor(p)
	if err := l.validate(); err != nil {
		return nil, store.Damaged("the record of applied patches", err)
	}
	return l, nil
}

func (l *ledger) validate() error {
	for _, r := range l.Patches {
		if r == nil || len(r.Hunks) == 0 {
			return errors.New("a patch is empty")
		}
		for _, h := range r.Hunks {
			if !filepath.IsLocal(h.File) || !h.fits(l.Bases[h.Base].Text) {
				return fmt.Errorf("suggestion %d does not fit its %s", r.ID, h.File)
			}
		}
	}
	return nil
}

// fromVersion1 reads a list of pragmas, whose positions refer to the snapshots of the analysis.
func fromVersion1(data json.RawMessage) (any, error) {
	var old struct {
		Applied []Patch
		Saved   []int
	}
	err := json.Unmarshal(data, &old)
	return ledger{Saved: old.Saved, Unanchored: old.Applied}, err
}

// anchor makes records of the unanchored patches whose source is at hand.
func (l *ledger) anchor(p *project.Project) {
	sources := map[string]*Source{}
	for _, old := range l.Unanchored {
		if sources[old.Base] == nil {
			content, err := p.Store().Snapshot(old.Base)
			if err != nil {
				content = l.withoutUnanchored(p, old.File)
			}
			sources[old.Base] = NewSource(content)
		}
	}
	l.Unanchored = slices.DeleteFunc(l.Unanchored, func(old Patch) bool {
		h, err := sources[old.Base].hunk(old)
		if err == nil {
			l.Bases[h.Base] = base{Text: sources[old.Base].Text}
			l.Patches = append(l.Patches, newRecord(old.ID, []Hunk{h}, sources[old.Base]))
		}
		return err == nil
	})
}

// withoutUnanchored guesses at a lost source, which its hash then confirms or not.
func (l *ledger) withoutUnanchored(p *project.Project, file string) []byte {
	content, _ := os.ReadFile(p.Path(file)) // A missing file has another hash.
	lines := slices.Collect(strings.Lines(string(content)))
	pragmas := slices.DeleteFunc(slices.Clone(l.Unanchored), func(old Patch) bool { return old.File != file })
	slices.SortFunc(pragmas, func(x, y Patch) int { return x.Line - y.Line })
	for _, old := range pragmas {
		for _, added := range []string{old.Prelude, old.Directive} {
			if at := old.Line - 1; added != "" && at >= 0 && at < len(lines) && strings.TrimSpace(lines[at]) == added {
				lines = slices.Delete(lines, at, at+1)
			}
		}
	}
	return []byte(strings.Join(lines, ""))
}

// trim forgets the absent patches that a later record repeats or whose text is too old, and the bases that are left over.
func (l *ledger) trim() {
	versions, repeated, bases := map[string][]string{}, map[string]bool{}, map[string]base{}
	var kept []*record
	for _, r := range slices.Backward(l.Patches) {
		key, first := fmt.Sprint(r.ID), r.Hunks[0]
		for _, h := range r.Hunks {
			key += fmt.Sprintf(" %q %q %q", h.File, h.Before, h.After)
		}
		if !slices.Contains(versions[first.File], first.Base) {
			versions[first.File] = append(versions[first.File], first.Base)
		}
		if r.Expected || !repeated[key] && slices.Index(versions[first.File], first.Base) < keptVersions {
			kept, repeated[key] = append(kept, r), true
			for _, h := range r.Hunks {
				bases[h.Base] = l.Bases[h.Base]
			}
		}
	}
	slices.Reverse(kept)
	l.Patches, l.Bases = kept, bases
}
