package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/remedy"

	"github.com/agnivade/levenshtein"
	"github.com/kballard/go-shellquote"
)

// kind is a parameter's JSON Schema type. The only arrays are of strings.
type kind string

const (
	text    kind = "string"
	integer kind = "integer"
	boolean kind = "boolean"
	list    kind = "array"
	// record is any JSON that is passed on, usually an object.
	record kind = "object"
)

// parameter yields both a property of the schema and the way its value is read.
type parameter struct {
	name     string
	kind     kind
	about    string
	required bool
	// fallback is the default value, or nil.
	fallback any
	choices  []string
	// mayBeZero is for an integer that does not start at 1.
	mayBeZero bool
	// verbatim marks a list of a program's arguments, in which spaces, commas and empty items count.
	verbatim bool
}

type parameters []parameter

// Takes reports whether the tool has an argument.
func (t Tool) Takes(argument string) bool {
	return slices.ContainsFunc(t.params, func(p parameter) bool { return p.name == argument })
}

// schema uses only forms that every client accepts: no type lists and no alternatives.
func (params parameters) schema() json.RawMessage {
	properties, required := object{}, []string{}
	for _, p := range params {
		property := object{"type": p.kind, "description": p.about}
		property.setIf(p.fallback != nil, "default", p.fallback)
		property.setIf(p.choices != nil, "enum", p.choices)
		property.setIf(p.kind == list, "items", object{"type": text})
		property.setIf(p.kind == integer, "minimum", p.minimum())
		properties[p.name] = property
		if p.required {
			required = append(required, p.name)
		}
	}
	schema, err := json.Marshal(object{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
	if err != nil {
		panic(err)
	}
	return schema
}

// decode checks and coerces raw arguments, and stores them in each of the targets.
func (params parameters) decode(raw json.RawMessage, targets ...any) error {
	var given map[string]any
	if len(bytes.TrimSpace(raw)) > 0 && decodeJSON(raw, &given) != nil {
		return errors.New("the arguments must be a JSON object")
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if len(names) == 0 {
			return fmt.Errorf("unknown argument %.60q: it takes none", name)
		} else if !slices.Contains(names, name) {
			return fmt.Errorf("unknown argument %.60q: did you mean %q? The arguments are %s", name, closest(name, names), strings.Join(names, ", "))
		}
	}
	values := object{}
	for _, p := range params {
		value := given[p.name]
		// Models fill optional arguments with null or "" when they mean to leave them out.
		if value == nil || value == "" && !p.required {
			if p.required {
				return fmt.Errorf("argument %q is missing (%s): %s", p.name, p.kind, p.about)
			}
			values[p.name] = p.fallback
			continue
		}
		coerced, ok := p.coerce(value)
		if !ok {
			shown, _ := json.Marshal(value) // It was decoded from JSON.
			return remedy.Error("argument \"", remedy.Argument(p.name), fmt.Sprintf("\" must be %s, not %.100s", p.expected(), shown))
		}
		values[p.name] = coerced
	}
	clean, err := json.Marshal(values)
	for _, target := range targets {
		err = errors.Join(err, json.Unmarshal(clean, target))
	}
	return err
}

// decodeJSON keeps numbers as they were written.
func decodeJSON(raw []byte, value any) error {
	if !json.Valid(raw) {
		return errors.New("invalid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(value)
}

func (p parameter) minimum() int {
	if p.mayBeZero {
		return 0
	}
	return 1
}

func (p parameter) expected() string {
	if p.choices != nil {
		return "one of " + strings.Join(p.choices, ", ")
	}
	return map[kind]string{
		text: "a string", boolean: "true or false", list: "an array of strings",
		integer: fmt.Sprintf("an integer from %d to %d", p.minimum(), math.MaxInt32),
	}[p.kind]
}

func (p parameter) coerce(value any) (any, bool) {
	if p.verbatim {
		return coerceWords(value)
	}
	if p.kind == record {
		var decoded any
		if spelled, isText := value.(string); isText && decodeJSON([]byte(spelled), &decoded) == nil {
			return decoded, true
		}
		return value, true
	}
	if p.kind == list {
		return coerceList(value)
	}
	spelled, ok := spell(value)
	word := strings.ToLower(strings.TrimSpace(spelled))
	switch {
	case p.kind == boolean:
		truth, known := map[string]bool{"true": true, "yes": true, "1": true, "false": false, "no": false, "0": false}[word]
		return truth, known
	case p.kind == integer:
		number, err := strconv.ParseFloat(word, 64)
		return int(number), err == nil && number == math.Trunc(number) && number >= float64(p.minimum()) && number <= math.MaxInt32
	case p.choices != nil:
		return word, slices.Contains(p.choices, word)
	default:
		return spelled, ok
	}
}

// spell returns a scalar as text.
func spell(value any) (string, bool) {
	switch value.(type) {
	case string, bool, json.Number:
		return fmt.Sprint(value), true
	default:
		return "", false
	}
}

// coerceList also takes a JSON array in a string, a comma list and a lone value.
func coerceList(value any) ([]string, bool) {
	items, isList := value.([]any)
	if !isList {
		spelled, ok := spell(value)
		if _, isBool := value.(bool); !ok || isBool {
			return nil, false
		}
		if strings.HasPrefix(strings.TrimSpace(spelled), "[") {
			if decodeJSON([]byte(spelled), &items) != nil {
				return nil, false
			}
		} else {
			for item := range strings.SplitSeq(spelled, ",") {
				items = append(items, item)
			}
		}
	}
	texts := []string{}
	for _, item := range items {
		spelled, ok := spell(item)
		if !ok {
			return nil, false
		}
		if _, isNumber := item.(json.Number); isNumber {
			spelled = strings.TrimSuffix(spelled, ".0")
		}
		if spelled = strings.TrimSpace(spelled); spelled != "" {
			texts = append(texts, spelled)
		}
	}
	return texts, true
}

// coerceWords also takes a string, as a JSON array or as words with the shell's quoting.
func coerceWords(value any) ([]string, bool) {
	items, isList := value.([]any)
	if spelled, isText := value.(string); !isList && (!isText || decodeJSON([]byte(spelled), &items) != nil) {
		words, err := shellquote.Split(spelled)
		return words, isText && err == nil
	}
	words := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if words[i], ok = spell(item); !ok {
			return nil, false
		}
	}
	return words, true
}

// synonyms has, for a tool's argument, what other tools call it. The first that a tool takes wins.
var synonyms = []struct{ name, others string }{
	{"directory", "cwd path dir workdir working_dir folder root project project_path"},
	{"file_path", "file path filename"},
	{"project_path", "cwd path dir workdir working_dir folder root directory"},
	{"code", "source src source_code snippet text"},
	{"options", "flags args arguments"},
	{"stdin", "input"},
	{"link", "url short_link shortlink"},
	{"query", "match search filter"},
	{"args", "arguments flags options target targets preset"},
}

// closest returns the name that a wrong one most likely stands for: its synonym, or else the one
// that shares the most words with it, and of those the nearest in spelling.
func closest(wrong string, names []string) string {
	const longest = 60
	wrong = strings.ToLower(wrong[:min(len(wrong), longest)])
	for _, s := range synonyms {
		if slices.Contains(names, s.name) && slices.Contains(strings.Fields(s.others), wrong) {
			return s.name
		}
	}
	score := func(name string) int {
		shared := 0
		for word := range strings.SplitSeq(name, "_") {
			if strings.Contains(wrong, strings.TrimSuffix(word, "s")) {
				shared++
			}
		}
		return shared*2*longest - levenshtein.ComputeDistance(wrong, name)
	}
	return slices.MaxFunc(names, func(a, b string) int { return score(a) - score(b) })
}
