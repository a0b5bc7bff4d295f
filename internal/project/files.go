package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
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

// stagedPaths returns the file behind a path, and where its next content is written first.
func stagedPaths(path string) (file, staged string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, filepath.Join(filepath.Dir(path), ".lathe-"+Hash([]byte(filepath.Base(path))))
}

// ReplaceSource is WriteFile for one of the user's files, which also keeps its owner. The caller holds
// the project's lock, so the temporary file can have a name that RemoveStaged finds after a crash.
func ReplaceSource(path string, content []byte) error {
	path, staged := stagedPaths(path)
	var old unix.Stat_t
	if err := unix.Stat(path, &old); err != nil {
		return err
	}
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	if file.Chown(int(old.Uid), int(old.Gid)) != nil {
		_ = file.Chown(-1, int(old.Gid)) // Only root may give a file away.
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(fs.FileMode(old.Mode).Perm()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

// RemoveStaged removes what a killed ReplaceSource left beside a file.
func RemoveStaged(path string) {
	_, staged := stagedPaths(path)
	_ = os.Remove(staged) // There is seldom one.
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

// readJSON decodes a file, and names the line of a syntax error.
func readJSON(path string, value any) error {
	content, err := ReadText(path)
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
	return WriteFile(path, content.Bytes())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// within returns path relative to root, with slashes, if it lies there.
func within(root, path string) (string, bool) {
	relative, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}
