package agents

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlSyntax edits by the byte ranges that the library's parser reports.
type tomlSyntax struct{}

func (tomlSyntax) decode(content []byte) (document map[string]any, err error) {
	err = toml.Unmarshal(content, &document)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return nil, fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return document, err
}

// definition is a table's header, or a key with its value.
type definition struct {
	// path starts at the root. Its first scope parts come from the table around the definition.
	path  []string
	scope int
	// kind is unstable.Table or unstable.ArrayTable for a header, and otherwise the value's kind.
	kind unstable.Kind
	// start and end are the value's offsets, or those of the end of a header's key.
	start, end int
}

func definitions(content []byte) ([]definition, error) {
	var all []definition
	var read func(node *unstable.Node, scope []string)
	read = func(node *unstable.Node, scope []string) {
		d := definition{path: slices.Clone(scope), scope: len(scope), kind: node.Kind}
		for parts := node.Key(); parts.Next(); {
			d.path = append(d.path, string(parts.Node().Data))
			d.start = int(parts.Node().Raw.Offset + parts.Node().Raw.Length)
		}
		if d.end = d.start; node.Kind == unstable.KeyValue {
			d.kind, d.end = node.Value().Kind, int(node.Raw.Offset+node.Raw.Length)
			d.start = len(content) - len(bytes.TrimLeft(content[d.start:], " \t="))
		}
		if all = append(all, d); d.kind == unstable.InlineTable {
			for members := node.Value().Children(); members.Next(); {
				read(members.Node(), d.path)
			}
		}
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset(content); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			read(node, table)
		} else {
			read(node, nil)
			table = all[len(all)-1].path
		}
	}
	return all, parser.Error()
}

func startsWith(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func (tomlSyntax) set(content []byte, path []string, value string) ([]byte, error) {
	all, err := definitions(content)
	if err != nil {
		return nil, err
	}
	entry := path[:len(path)-1]
	assignment := func(scope int) string { return strings.Join(path[scope:], ".") + " = " + value }
	// inline is the innermost inline table on the way, and last the last line that belongs to the entry.
	var inline, last *definition
	for _, d := range all {
		isHeader := d.kind == unstable.Table || d.kind == unstable.ArrayTable
		switch onTheWay := startsWith(entry, d.path); {
		case slices.Equal(d.path, path) && !isHeader:
			return splice(content, d.start, d.end, value), nil
		case onTheWay && d.kind == unstable.InlineTable:
			inline = &d
		case onTheWay && d.kind != unstable.Table:
			return nil, fmt.Errorf("line %d: %s must be a table", lineNumber(content, d.start), strings.Join(d.path, "."))
		case isHeader && slices.Equal(d.path, entry):
			d.scope = len(entry)
			last = &d
		case !isHeader && startsWith(d.path, entry) && d.scope <= len(entry):
			last = &d
		}
	}
	br := lineBreak(content)
	switch {
	case inline != nil:
		text := " " + assignment(len(inline.path))
		if slices.ContainsFunc(all, func(d definition) bool { return inline.start < d.start && d.start < inline.end }) {
			text += ","
		}
		return splice(content, inline.start+1, inline.start+1, text), nil
	case last != nil:
		end := lineEnd(content, last.end)
		return splice(content, end, end, br+indentation(content, last.start)+assignment(last.scope)), nil
	default:
		table := "[" + strings.Join(entry, ".") + "]" + br + assignment(len(entry)) + br
		if len(content) > 0 {
			table = br + table
		}
		return slices.Concat(endLine(content), []byte(table)), nil
	}
}
