// Package disk reads, writes and names files in the ways that every layer needs.
package disk

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WriteFile replaces a file's content in one step, so that no reader and no crash sees half of it.
// An existing file keeps its permissions, and a symbolic link stays one.
func WriteFile(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// Hash identifies content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// ReadText reads a file that a person may have saved on Windows, as UTF-8 with "\n" line ends.
func ReadText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", path, err)
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	if !bytes.Contains(content, []byte("\n")) {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	return content, nil
}

// Exists is false only if nothing is at path: a file that cannot be looked at exists.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Within returns path relative to root, with slashes, if it lies there.
func Within(root, path string) (string, bool) {
	relative, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// WithinAny reports whether path lies in one of the roots.
func WithinAny(roots []string, path string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		_, inside := Within(root, path)
		return inside
	})
}
