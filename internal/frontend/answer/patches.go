package answer

// Patches is the answer of get_parallelization_patches. It has Patches in full, or Files as a summary.
type Patches struct {
	Head
	Total     int          `json:"num_suggestions"`
	RankedBy  string       `json:"ranked_by"`
	Truncated bool         `json:"truncated,omitempty"`
	Patches   []Suggestion `json:"patches,omitzero"`
	Files     []File       `json:"files,omitzero"`
}

// File has the suggestions for one source.
type File struct {
	File        string       `json:"file"`
	Suggestions []Suggestion `json:"suggestions"`
}

// Suggestion is one patch. In a summary it has its Pragma in place of File and Diff.
type Suggestion struct {
	ID       string   `json:"pattern_id"`
	Type     string   `json:"type"`
	File     string   `json:"source_file,omitempty"`
	Line     int      `json:"line"`
	EndLine  int      `json:"end_line"`
	Function string   `json:"function"`
	Evidence Evidence `json:"evidence"`
	Rewriting
	Hotness    string   `json:"hotness,omitempty"`
	NestedIn   []string `json:"nested_in,omitempty"`
	SameRegion []string `json:"same_region,omitempty"`
	Applied    bool     `json:"applied,omitempty"`
	Pragma     string   `json:"pragma,omitempty"`
	Diff       string   `json:"patch_content,omitempty"`
}

// Returncode is DiscoPoP's summary of a Change.
type Returncode int

// The return codes.
const (
	AllDone Returncode = iota
	NoneDone
	SomeDone
	NothingToDo
)

// Change is the answer of manage_patches.
type Change struct {
	Head
	Action     string     `json:"action"`
	Returncode Returncode `json:"returncode"`
	IDs        []string   `json:"suggestion_ids,omitempty"`
	// Listed is for the action list.
	Listed        []string `json:"applied_suggestions,omitzero"`
	Applied       []string `json:"applied_now,omitzero"`
	NotApplied    []string `json:"not_applied,omitempty"`
	RolledBack    []string `json:"rolled_back,omitzero"`
	NotRolledBack []string `json:"not_rolled_back,omitempty"`
	Skipped       []string `json:"skipped,omitempty"`
	// Output is why nothing was done.
	Output string `json:"output,omitempty"`
	Foreign
}
