package buildlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// rustcMessage is a diagnostic in rustc's JSON, or one of its notes.
type rustcMessage struct {
	Level, Message string
	Code           struct{ Code string }
	Spans          []rustcSpan
	Children       []rustcMessage
}

type rustcSpan struct {
	File        string `json:"file_name"`
	Line        int    `json:"line_start"`
	Column      int    `json:"column_start"`
	Primary     bool   `json:"is_primary"`
	Label       string
	Replacement *string `json:"suggested_replacement"`
	Expansion   *struct{ Span rustcSpan }
}

func (s rustcSpan) place() place {
	return place{s.File, fmt.Sprintf("%d:%d", s.Line, s.Column)}
}

// calls returns the span's place, and then those of the macro calls that it came from.
func (s rustcSpan) calls() []place {
	places := []place{s.place()}
	for ; s.Expansion != nil; s = s.Expansion.Span {
		places = append(places, s.Expansion.Span.place())
	}
	return places
}

// readCargoJSON reads one line of --message-format=json.
func readCargoJSON(line string, l *locator, report *Report) {
	if !strings.HasPrefix(line, `{"reason":"compiler-message"`) {
		return
	}
	var record struct{ Message rustcMessage }
	if json.Unmarshal([]byte(line), &record) != nil {
		return // Cut short. If it was the only error, the end of the output takes its place.
	}
	m := record.Message
	if !hasPrefix(m.Level, "error", "warning") || len(m.Spans) == 0 && cargoSummary.MatchString(m.Message) {
		return
	}
	if strings.HasPrefix(m.Message, "linking with ") && readLinkerNotes(m, l, report) {
		return
	}
	title := m.Level
	if m.Code.Code != "" {
		title += "[" + m.Code.Code + "]"
	}
	title += ": " + m.Message
	var details []string
	if i := slices.IndexFunc(m.Spans, func(s rustcSpan) bool { return s.Primary }); i >= 0 {
		calls := m.Spans[i].calls()
		where := cmp.Or(l.firstOwn(calls...), calls[0])
		if title = l.at(where, title); m.Spans[i].Label != "" {
			title += ": " + m.Spans[i].Label
		}
		if outer := calls[len(calls)-1]; outer != where && l.own(outer) {
			details = append(details, "in the macro call at "+l.show(outer))
		}
	}
	// Fixes come first, so that they survive if the entry is cut.
	for _, level := range []string{"help", "note"} {
		for _, child := range m.Children {
			if child.Level == level && !contains(child.Message, "on by default", "for further information visit", "the lint level is defined", "implied by `", "to override `-") {
				details = append(details, describeChild(child, l))
			}
		}
	}
	for _, span := range m.Spans {
		if !span.Primary && span.Label != "" && l.own(span.place()) {
			details = append(details, "note: "+l.at(span.place(), span.Label))
		}
	}
	report.list(m.Level).addOnce(title, lines(title, lines(details...)))
}

func describeChild(child rustcMessage, l *locator) string {
	var edits []string
	for _, span := range child.Spans {
		if span.Replacement != nil && len(edits) < maxNotes {
			edit := "remove"
			if text := strings.TrimSpace(*span.Replacement); text != "" {
				edit = "`" + Clip(text, maxName) + "`"
			}
			edits = append(edits, edit+" at "+l.show(span.place()))
		}
	}
	text := Clip(strings.Join(strings.Fields(child.Message), " "), 2*maxName)
	if len(edits) > 0 {
		text += ": " + strings.Join(edits, ", ")
	} else if len(child.Spans) > 0 {
		text = l.at(l.firstOwn(child.Spans[0].place()), text)
	}
	return child.Level + ": " + text
}

// readLinkerNotes finds the linker's own words, which stand after its command line, and reports whether it did.
func readLinkerNotes(m rustcMessage, l *locator, report *Report) bool {
	reader := linker{locator: l, report: report}
	for _, child := range m.Children {
		for line := range strings.SplitSeq(child.Message, "\n") {
			reader.read(line[:min(len(line), maxLine)])
		}
	}
	reader.flush()
	return reader.errors > 0
}
