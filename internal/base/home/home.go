// Package home finds the folder of a user's own state, and bounds the caches in it.
package home

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lathe/internal/base/proc"
)

const maxUnusedAge = 14 * 24 * time.Hour

// Dir returns the folder of the caller's own state, without creating it.
func Dir(env proc.Env) (string, error) {
	home := env.Get("LATHE_HOME")
	if home == "" && env.Get("HOME") != "" {
		home = filepath.Join(env.Get("HOME"), ".local", "state", "lathe")
	}
	if !filepath.IsAbs(home) {
		return "", errors.New("lathe has no folder for its state: set LATHE_HOME, or HOME, to an absolute path")
	}
	return home, nil
}

// CompileDatabase returns where a build leaves word of how it compiled the project in a folder.
// The folder is absolute, and has no symbolic links.
func CompileDatabase(env proc.Env, project string) (string, error) {
	state, err := Dir(env)
	return filepath.Join(state, "compile-commands", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(project)))), err
}

// TrimFolders deletes the folders in a cache folder, but for some that were modified last and within two weeks.
func TrimFolders(dir string, kept int) {
	for i, folder := range newestFirst(dir) {
		if i >= kept || time.Since(folder.ModTime()) > maxUnusedAge {
			_ = os.RemoveAll(filepath.Join(dir, folder.Name()))
		}
	}
}

// Trim deletes the files of a cache folder that were modified longest ago, until it fits a size and none is two weeks old.
func Trim(dir string, maxBytes int64) {
	for _, file := range newestFirst(dir) {
		if maxBytes -= file.Size(); maxBytes < 0 || time.Since(file.ModTime()) > maxUnusedAge {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

func newestFirst(dir string) []os.FileInfo {
	entries, _ := os.ReadDir(dir) // A missing cache is an empty one.
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
