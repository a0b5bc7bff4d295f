package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"lathe/internal/base/disk"
)

// readJSON decodes a file, and names the line of a syntax error.
func readJSON(path string, value any) error {
	content, err := disk.ReadText(path)
	if err != nil {
		return err
	}
	err = json.Unmarshal(content, value)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		line := 1 + bytes.Count(content[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("%s:%d is not valid JSON: %w", path, line, err)
	} else if err != nil {
		return fmt.Errorf("%s has the wrong shape: %w", path, err)
	}
	return nil
}

// writeJSON writes with DiscoPoP's indentation.
func writeJSON(path string, value any) error {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "    ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return disk.WriteFile(path, content.Bytes())
}
