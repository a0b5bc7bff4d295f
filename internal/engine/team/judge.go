package team

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lathe/internal/source"
)

// record is what a run showed of one construct.
type record struct {
	*directive
	ran, hadManyIterations, isPersonal bool
	// inner says of each directive that shared out work whether it had more than one piece.
	inner   map[*directive]bool
	changed map[uint64]bool
	// doubts say why no verdict can be clean.
	doubts       []string
	needsThreads bool
	faults       []*fault
	events       []event
}

// Ending is how a run ended before its time. The zero Ending is that of a whole run.
type Ending struct {
	// How goes on from "the program".
	How string
	// ByRuntime is set if the checking runtime gave up.
	ByRuntime bool
}

// Judge returns the constructs that wanted accepts, in the order of the source.
func (p *Program) Judge(log string, wanted func(source.Place) bool, ending Ending) []Construct {
	records := p.record(parseLog(log))
	worked := map[*directive]bool{}
	for _, r := range records {
		for inner := range r.inner {
			worked[inner] = true
		}
	}
	constructs := []Construct{}
	var idle source.Span
	for _, d := range p.sorted() {
		r := cmp.Or(records[d], &record{directive: d})
		isInIdle := d.File == idle.File && d.Line <= idle.EndLine
		if !wanted(d.Place) || !r.ran && (worked[d] || isInIdle || d.roles == runsOnce) {
			continue
		}
		c := Construct{Place: d.Place, EndLine: d.end(), Directive: p.spelling(d), Findings: []Finding{}}
		if r.ran {
			p.findFaults(r)
			p.conclude(&c, r, ending)
		} else {
			c.Verdict, c.Reason = whyNotRun(d, ending.How)
			idle = source.Span{Position: source.Position{Place: d.Place}, EndLine: c.EndLine}
		}
		constructs = append(constructs, c)
	}
	return constructs
}

func (p *Program) record(events []event) map[*directive]*record {
	records := map[*directive]*record{}
	teamsOf := map[*directive][]*record{}
	for _, e := range events {
		d := p.directives[e.construct]
		if d == nil || e.name == "simd" && d.roles&vectorizes == 0 {
			continue
		}
		if e.name == "stale" && d.roles&forks == 0 {
			for _, r := range teamsOf[d] {
				r.events = append(r.events, e)
			}
			continue
		}
		if records[d] == nil {
			records[d] = &record{directive: d, inner: map[*directive]bool{}, changed: map[uint64]bool{}}
		}
		switch r := records[d]; e.name {
		case "ran":
			r.ran = true
		case "simd":
			r.ran, r.hadManyIterations = true, r.hadManyIterations || e.values[0] == 1
		case "loop", "task":
			hasMany := e.name == "task" || e.values[1] == 1
			if inner := p.directives[e.values[0]]; inner == d {
				r.hadManyIterations = r.hadManyIterations || hasMany
			} else if inner != nil {
				r.inner[inner], teamsOf[inner] = r.inner[inner] || hasMany, append(teamsOf[inner], r)
			}
		case "personal":
			r.isPersonal = true
		case "changed":
			r.changed[e.values[0]] = true
		case "stuck":
			r.doubt("a task waits for one that lathe would run only after it", true)
		case "opaque":
			p.noteOpaque(r, p.siteAt(e.values[0]))
		default:
			r.events = append(r.events, e)
		}
	}
	return records
}

func (r *record) doubt(reason string, needsThreads bool) {
	if !slices.Contains(r.doubts, reason) {
		r.needsThreads = needsThreads && (r.needsThreads || len(r.doubts) == 0)
		r.doubts = append(r.doubts, reason)
	}
}

func (p *Program) noteOpaque(r *record, call site) {
	switch {
	case call.Instr == nil || p.defined[call.CalleeName()]:
	case isUnsupported(call.Instr):
		r.doubt(fmt.Sprintf("it uses a part of OpenMP that lathe does not follow (%s)", call.CalleeName()), true)
	case call.Direct() == nil:
		r.doubt("it has inline assembly that is given memory", false)
	default:
		r.doubt(fmt.Sprintf("its threads call `%s`, whose code lathe cannot see", p.accessAt(call.Instr, false).Call), false)
	}
}

func whyNotRun(d *directive, cutShort string) (verdict Verdict, reason string) {
	switch {
	case d.unhooked != "":
		return Unknown, "its file could not be compiled for the check: " + d.unhooked
	case d.roles == 0:
		return NotRun, "the build left it out, or nothing uses its function"
	case cutShort != "":
		return NotRun, "it had not run in parallel when the program " + cutShort
	case d.roles&(forks|vectorizes) == 0:
		return NotRun, "it never ran inside a parallel region"
	case d.has("if") || d.has("num_threads"):
		return NotRun, "this input never reached it, or its clauses left it one thread"
	default:
		return NotRun, "this input never reached it with more than one thread"
	}
}

func (p *Program) conclude(c *Construct, r *record, ending Ending) {
	const mostDoubts = 3
	inner := slices.SortedFunc(maps.Keys(r.inner), func(a, b *directive) int { return a.Compare(b.Place) })
	for _, d := range inner {
		c.Inner = append(c.Inner, d.Place)
	}
	if ending.How != "" {
		r.doubt("the program "+ending.How, ending.ByRuntime || r.needsThreads)
	}
	switch {
	case len(r.faults) > 0:
		c.Verdict, c.FindingsOmitted, c.Mend = Fault, max(0, len(r.faults)-MaxFindings), p.mend(r)
		for _, f := range r.faults[:len(r.faults)-c.FindingsOmitted] {
			c.Findings = append(c.Findings, f.Finding)
		}
	case len(r.doubts) > 0:
		c.Verdict, c.NeedsThreads = Unknown, r.needsThreads
		c.Reason = "no fault was seen, but " + strings.Join(r.doubts[:min(len(r.doubts), mostDoubts)], ", and ")
	case r.hasLoop() && !r.hadManyIterations:
		c.Verdict, c.Reason = NotRun, "its loop never had two iterations on this input"
	default:
		c.Verdict, c.Basis = Clean, "observed"
		if r.isPersonal {
			c.Assumes = append(c.Assumes, "what a thread picks by its number, or keeps a pointer to, is its own")
		}
		for _, d := range inner {
			if !r.inner[d] && d.hasLoop() {
				c.Assumes = append(c.Assumes, fmt.Sprintf("the loop at %s:%d is right too, which never had two iterations", d.File, d.Line))
			}
		}
	}
}

// Compare orders constructs by their verdicts, faults first, and then as in the source.
func Compare(a, b Construct) int {
	order := []Verdict{Fault, Unknown, NotRun, Clean}
	return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), a.Compare(b.Place))
}
