package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"lathe/internal/base/disk"
	"lathe/internal/base/proc"
)

// maxConfigSize is far above any real configuration.
const maxConfigSize = 64 << 20

// ErrNotRegistered is for an agent whose configuration has no entry for lathe.
var ErrNotRegistered = errors.New("lathe is not registered")

// syntax is a format of configuration files. Errors name the line.
type syntax interface {
	decode(content []byte) (map[string]any, error)
	// set gives the key at path a value, spelled by literal, and creates the tables that lead to it.
	set(content []byte, path []string, value string) ([]byte, error)
}

// config is a configuration file as read.
type config struct {
	path   string
	syntax syntax
	// mark is the byte order mark, which content lacks.
	mark, content []byte
}

func (a Agent) readConfig(u User) (config, error) {
	path, err := a.ConfigPath(u)
	if err != nil {
		return config{}, err
	}
	c := config{path: path, syntax: jsonSyntax{}}
	if filepath.Ext(path) == ".toml" {
		c.syntax = tomlSyntax{}
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > maxConfigSize) {
		return c, fmt.Errorf("%s is not a regular file of at most %d MiB: move it away", path, maxConfigSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if bytes.IndexByte(content[:min(len(content), 4)], 0) >= 0 {
		return c, fmt.Errorf("%s is saved as UTF-16: save it as UTF-8", path)
	}
	c.content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	c.mark = content[:len(content)-len(c.content)]
	return c, nil
}

// Entry says how an agent starts lathe.
type Entry struct {
	// Command is the program and its arguments.
	Command []string
	// Env holds the variables that the user has added to the entry.
	Env proc.Env
}

func (e Entry) String() string {
	words := make([]string, len(e.Command))
	for i, word := range e.Command {
		words[i] = proc.Quote(word)
	}
	return strings.Join(words, " ")
}

// Register makes the agent start lathe with command. It reports whether the file had to change.
func (a Agent) Register(u User, command []string) (path string, changed bool, err error) {
	if i := slices.IndexFunc(command, func(word string) bool { return !utf8.ValidString(word) }); i >= 0 {
		return "", false, fmt.Errorf("%q is not UTF-8, so no configuration can hold it: move lathe to another folder", command[i])
	}
	c, err := a.readConfig(u)
	if err != nil {
		return c.path, false, err
	}
	edited, err := a.edit(c.syntax, c.content, command)
	if err != nil {
		return c.path, false, fmt.Errorf("%s: %w. The file is unchanged: correct it and try again", c.path, err)
	} else if bytes.Equal(edited, c.content) {
		return c.path, false, nil
	}
	// Replacing a file needs no permission to write it, but whoever protected it meant that too.
	if err := unix.Access(c.path, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c.path, false, fmt.Errorf("%s cannot be written (%w): make it writable and try again", c.path, err)
	}
	return c.path, true, disk.WriteFile(c.path, slices.Concat(c.mark, edited))
}

type field struct {
	name  string
	value any
}

func (a Agent) fields(command []string) []field {
	words := make([]any, len(command)) // As a list is decoded.
	for i, word := range command {
		words[i] = word
	}
	fields := []field{{"command", words[0]}, {"args", words[1:]}}
	if a.commandIsList {
		fields = []field{{"command", words}}
	}
	if a.entryType != "" {
		fields = slices.Insert(fields, 0, field{"type", a.entryType})
	}
	return fields
}

// edit sets the fields that differ, and reads each back.
func (a Agent) edit(s syntax, content []byte, command []string) ([]byte, error) {
	document, err := s.decode(content)
	if err != nil {
		return nil, err
	}
	// Beside a command, a URL makes some agents refuse the file, and others ignore the command.
	for _, name := range []string{"url", "httpUrl"} {
		if a.entryIn(document)[name] != nil {
			return nil, fmt.Errorf("%s.%s reaches lathe over HTTP, and its %q must go before it can start a program", a.section, EntryName, name)
		}
	}
	for _, f := range a.fields(command) {
		holds := func() bool { return reflect.DeepEqual(a.entryIn(document)[f.name], f.value) }
		if holds() {
			continue
		}
		if content, err = s.set(content, []string{a.section, EntryName, f.name}, literal(f.value)); err != nil {
			return nil, err
		}
		if document, err = s.decode(content); err != nil || !holds() {
			return nil, fmt.Errorf("%s.%s has a form that lathe cannot edit, and is best removed", a.section, EntryName)
		}
	}
	return content, nil
}

func (a Agent) entryIn(document map[string]any) map[string]any {
	section, _ := document[a.section].(map[string]any)
	entry, _ := section[EntryName].(map[string]any)
	return entry
}

// Registered returns lathe's entry and its file. The error may wrap ErrNotRegistered.
func (a Agent) Registered(u User) (entry Entry, path string, err error) {
	c, err := a.readConfig(u)
	if err != nil {
		return entry, c.path, err
	}
	document, err := c.syntax.decode(c.content)
	if err != nil {
		return entry, c.path, fmt.Errorf("%s: %w", c.path, err)
	}
	fields := a.entryIn(document)
	if entry.Command = words(fields["command"]); len(entry.Command) == 0 {
		return entry, c.path, fmt.Errorf("%w in %s: run `lathe --setup %s`", ErrNotRegistered, c.path, a.ID)
	}
	entry.Command = append(entry.Command, words(fields["args"])...)
	for _, name := range []string{"env", "environment"} {
		variables, _ := fields[name].(map[string]any)
		for key, value := range variables {
			entry.Env = entry.Env.With(key, fmt.Sprint(value))
		}
	}
	for name, off := range map[string]bool{"enabled": false, "disabled": true} {
		if fields[name] == off {
			return entry, c.path, fmt.Errorf("lathe's entry in %s is switched off: remove its %q", c.path, name)
		}
	}
	return entry, c.path, nil
}

// Flag returns the value that the entry gives to a flag.
func (e Entry) Flag(name string) (value string, given bool) {
	for i, word := range e.Command {
		if joined, ok := strings.CutPrefix(word, "--"+name+"="); ok {
			value, given = joined, true
		} else if word == "--"+name && i+1 < len(e.Command) {
			value, given = e.Command[i+1], true
		}
	}
	return value, given
}

func words(value any) (all []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			all = append(all, fmt.Sprint(item))
		}
	default:
		all = []string{fmt.Sprint(value)}
	}
	return all
}

// literal spells a string, or a list of them, in the way that JSON and TOML share.
func literal(value any) string {
	if list, isList := value.([]any); isList {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A string always encodes.
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\x7f", `\u007f`)
}
