package tesseron

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	infer "github.com/google/jsonschema-go/jsonschema"
	validate "github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"lathe/sdk/go/wire"
)

// maxIssues is how many faults of one value are reported.
const maxIssues = 50

// schema takes two libraries: the one that infers schemas reports only a first fault, without its path.
type schema struct {
	text     json.RawMessage
	compiled *validate.Schema
}

// schemaFor compiles text, or if that is nil the schema of T.
func schemaFor[T any](text json.RawMessage) (*schema, error) {
	if text == nil {
		// Left alone, the library takes both for arrays of numbers.
		inferred, err := infer.For[T](&infer.ForOptions{TypeSchemas: map[reflect.Type]*infer.Schema{
			reflect.TypeFor[json.RawMessage](): {}, reflect.TypeFor[[]byte](): {Type: "string", ContentEncoding: "base64"},
		}})
		if err != nil {
			return nil, err
		}
		if text, err = json.Marshal(inferred); err != nil {
			return nil, err
		}
		if string(text) == "true" {
			text = json.RawMessage("{}") // The same, in the form that gateways expect.
		}
	}
	document, err := validate.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	const address = "tesseron:///schema"
	compiler := validate.NewCompiler()
	compiler.UseLoader(validate.SchemeURLLoader{}) // The default follows a $ref into the file system.
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(address)
	return &schema{text, compiled}, err
}

// decode stores a value that fits the schema, and otherwise returns its faults. No value is an empty object.
func (s *schema) decode(raw json.RawMessage, target any) []wire.Issue {
	if raw == nil {
		raw = json.RawMessage("{}")
	}
	value, err := validate.UnmarshalJSON(bytes.NewReader(raw))
	if err == nil {
		err = s.compiled.Validate(value)
	}
	if err == nil {
		err = json.Unmarshal(raw, target)
	}
	if invalid, ok := errors.AsType[*validate.ValidationError](err); ok {
		return appendIssues(nil, invalid, message.NewPrinter(language.English))
	} else if err != nil {
		return []wire.Issue{{Message: err.Error(), Path: []string{}}}
	}
	return nil
}

func appendIssues(issues []wire.Issue, fault *validate.ValidationError, printer *message.Printer) []wire.Issue {
	if len(fault.Causes) == 0 && len(issues) < maxIssues {
		return append(issues, wire.Issue{Message: fault.ErrorKind.LocalizedString(printer), Path: append([]string{}, fault.InstanceLocation...)})
	}
	for _, cause := range fault.Causes {
		issues = appendIssues(issues, cause, printer)
	}
	return issues
}
