package remedy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Text is words and remedies in the order of reading. Words are never searched or rewritten, so they may hold a user's text.
type Text []part

type part struct {
	Words string `json:"words,omitempty"`
	*Remedy
}

// Say joins strings, Actions, Remedies, Texts and errors. Any other value is spelled as by fmt.Sprint.
func Say(parts ...any) (text Text) {
	for _, one := range parts {
		switch one := one.(type) {
		case Action:
			text = append(text, part{Remedy: &Remedy{Action: one}})
		case Remedy:
			text = append(text, part{Remedy: &one})
		case Text:
			text = append(text, one...)
		case error:
			text = append(text, textOf(one)...)
		default:
			if words := fmt.Sprint(one); words != "" {
				text = append(text, part{Words: words})
			}
		}
	}
	return text
}

// Plain returns a Text for each of some strings.
func Plain(lines ...string) (texts []Text) {
	for _, line := range lines {
		texts = append(texts, Say(line))
	}
	return texts
}

// Join puts a separator between those of the texts that are not empty.
func Join(separator string, texts ...Text) (joined Text) {
	for _, text := range texts {
		if len(joined) > 0 && len(text) > 0 {
			joined = append(joined, part{Words: separator})
		}
		joined = append(joined, text...)
	}
	return joined
}

// In spells the text. An order takes a capital at the start of a sentence.
func (t Text) In(w Wording) string {
	var out strings.Builder
	for _, p := range t {
		if out.WriteString(p.Words); p.Remedy == nil {
			continue
		}
		if before := out.String(); !p.Noun && (before == "" || strings.HasSuffix(before, ". ") || strings.HasSuffix(before, "\n")) {
			out.WriteString(strings.ToUpper(w.Verb[:1]) + w.Verb[1:] + " ")
		} else if !p.Noun {
			out.WriteString(w.Verb + " ")
		}
		out.WriteString(w.Name(*p.Remedy))
	}
	return out.String()
}

func (t Text) String() string { return t.In(plain) }

// MarshalJSON writes a string if the text has no remedy, and otherwise its parts.
func (t Text) MarshalJSON() ([]byte, error) {
	if slices.ContainsFunc(t, func(p part) bool { return p.Remedy != nil }) {
		return json.Marshal([]part(t))
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // The caller's encoder decides that.
	err := encoder.Encode(t.String())
	return out.Bytes(), err
}

// UnmarshalJSON reads both forms.
func (t *Text) UnmarshalJSON(text []byte) error {
	var words string
	if *t = nil; json.Unmarshal(text, &words) != nil {
		return json.Unmarshal(text, (*[]part)(t))
	}
	*t = Say(words)
	return nil
}

// Error is Say for a failure. It wraps the errors among its parts, and keeps its remedies when it is wrapped in turn.
func Error(parts ...any) error {
	e := &failure{text: Say(parts...)}
	for _, one := range parts {
		if cause, isError := one.(error); isError {
			e.causes = append(e.causes, cause)
		}
	}
	return e
}

type failure struct {
	text   Text
	causes []error
}

func (e *failure) Error() string   { return e.text.String() }
func (e *failure) Unwrap() []error { return e.causes }

// textOf returns an error's message, with the text of each error that it wraps where it quotes that one.
func textOf(err error) (text Text) {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // This walks the tree itself.
	case *failure:
		return err.text
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, quoted := strings.Cut(rest, cause.Error()); quoted {
			text, rest = Say(text, before, cause), after
		}
	}
	return Say(text, rest)
}
