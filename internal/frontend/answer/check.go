package answer

import (
	"lathe/internal/engine/team"
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// Check is the answer of check_parallelization.
type Check struct {
	Head
	Config string `json:"config_name"`
	// Verdicts counts all constructs, also those that a Truncated list leaves out.
	Verdicts   map[team.Verdict]int `json:"verdicts"`
	Truncated  bool                 `json:"truncated,omitempty"`
	Constructs []Construct          `json:"constructs"`
	// Exit is the program's status.
	Exit int `json:"exit_status"`
}

// Construct is the verdict on a parallel region or a simd loop.
type Construct struct {
	File      string         `json:"file"`
	Line      int            `json:"line"`
	Directive string         `json:"directive"`
	Verdict   team.Verdict   `json:"verdict"`
	Findings  []team.Finding `json:"findings"`
	// FindingsOmitted counts the variables past the limit.
	FindingsOmitted int      `json:"findings_omitted,omitempty"`
	Basis           string   `json:"basis,omitempty"`
	Assumes         []string `json:"assumes,omitempty"`
	Reason          string   `json:"reason,omitempty"`
	// ID names the patch that mends a fault.
	ID   string `json:"pattern_id,omitempty"`
	Diff string `json:"patch_content,omitempty"`
}

// CheckOf returns the verdict on a loop's own directive, or nil.
func CheckOf(p *project.Project, a *pipeline.Analysis, loop verdict.Loop) *Construct {
	if c := a.CheckOf(loop); c != nil {
		return new(ConstructOf(p, *c))
	}
	return nil
}

// ConstructOf gives a construct's files their absolute paths.
func ConstructOf(p *project.Project, c team.Construct) Construct {
	described := Construct{File: p.Path(c.File), Line: c.Line, Directive: c.Directive, Verdict: c.Verdict, Findings: []team.Finding{},
		FindingsOmitted: c.FindingsOmitted, Basis: c.Basis, Assumes: c.Assumes, Reason: c.Reason}
	for _, f := range c.Findings {
		f.Accesses = First(f.Accesses, len(f.Accesses))
		for i, access := range f.Accesses {
			if access.File != "" {
				f.Accesses[i].File = p.Path(access.File)
			}
		}
		described.Findings = append(described.Findings, f)
	}
	return described
}
