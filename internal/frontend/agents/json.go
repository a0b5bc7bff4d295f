package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonSyntax is JSON with comments and trailing commas. The library's own Patch would leave new
// members unindented, and its Format would rewrite the file, so edits go by its offsets.
type jsonSyntax struct{}

// withRoot gives an object to a file that holds only blanks and comments.
func withRoot(content []byte) []byte {
	filled := slices.Concat(endLine(content), []byte("{}"+lineBreak(content)))
	if _, err := hujson.Parse(filled); err == nil {
		return filled
	}
	return content
}

func parseJSON(content []byte) (hujson.Value, error) {
	// The library wants a line break after a comment that ends the file.
	root, err := hujson.Parse(slices.Clone(endLine(content)))
	if err != nil {
		return root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	} else if root.Value.Kind() != '{' {
		return root, fmt.Errorf("line %d: the configuration must be an object", lineNumber(content, root.StartOffset))
	}
	return root, nil
}

func (jsonSyntax) decode(content []byte) (document map[string]any, err error) {
	root, err := parseJSON(withRoot(content))
	if err != nil {
		return nil, err
	}
	root.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	err = decoder.Decode(&document)
	return document, err
}

func (jsonSyntax) set(content []byte, path []string, value string) ([]byte, error) {
	content = withRoot(content)
	node, err := parseJSON(content)
	if err != nil {
		return nil, err
	}
	style := jsonStyle{lineBreak: lineBreak(content), step: "  "}
	if members := node.Value.(*hujson.Object).Members; len(members) > 0 {
		if style.step = indentation(content, members[0].Name.StartOffset); !spansLines(content, node) {
			style = jsonStyle{}
		}
	}
	for depth, name := range path {
		object, isObject := node.Value.(*hujson.Object)
		if node.Value.Kind() == 'n' {
			return jsonSyntax{}.set(splice(content, node.StartOffset, node.EndOffset, "{}"), path, value)
		} else if !isObject {
			return nil, fmt.Errorf("line %d: %q must be an object", lineNumber(content, node.StartOffset), path[depth-1])
		}
		member, found := lastMember(object, name)
		if !found {
			return style.addMember(content, node, path[depth:], value), nil
		}
		node = member
	}
	return splice(content, node.StartOffset, node.EndOffset, value), nil
}

// lastMember returns the member that counts when a name is repeated.
func lastMember(object *hujson.Object, name string) (hujson.Value, bool) {
	for _, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return member.Value, true
		}
	}
	return hujson.Value{}, false
}

func spansLines(content []byte, node hujson.Value) bool {
	return bytes.Contains(content[node.StartOffset:node.EndOffset], []byte("\n"))
}

// jsonStyle is how a file is laid out. The zero style is all on one line.
type jsonStyle struct{ lineBreak, step string }

// member spells nested members, each on a new line.
func (s jsonStyle) member(indent string, path []string, value string) string {
	if len(path) > 1 {
		value = "{" + s.member(indent+s.step, path[1:], value) + s.lineBreak + indent + "}"
	}
	return s.lineBreak + indent + literal(path[0]) + ": " + value
}

// addMember appends to an object, after any comment that ends it.
func (s jsonStyle) addMember(content []byte, node hujson.Value, path []string, value string) []byte {
	members, brace := node.Value.(*hujson.Object).Members, node.EndOffset-1
	at := len(bytes.TrimRight(content[:brace], blanks))
	if end := lineEnd(content, at); end < brace {
		at = end
	}
	outer := indentation(content, node.StartOffset)
	if len(members) == 0 {
		text := s.member(outer+s.step, path, value)
		if !spansLines(content, node) {
			text += s.lineBreak + outer
		}
		return splice(content, at, at, text)
	}
	last := members[len(members)-1]
	text := s.member(indentation(content, last.Name.StartOffset), path, value)
	if !spansLines(content, node) {
		text = " " + jsonStyle{}.member("", path, value)
	}
	if hasTrailingComma := last.Value.AfterExtra != nil; hasTrailingComma {
		return splice(content, at, at, text+",")
	}
	return splice(splice(content, at, at, text), last.Value.EndOffset, last.Value.EndOffset, ",")
}
