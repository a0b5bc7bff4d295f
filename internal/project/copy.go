package project

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// maxRedirectedSize bounds the text files in which the project's path is rewritten.
const maxRedirectedSize = 1 << 20

// fill copies entries, the configurations and the overlay into an empty scratch copy.
func (s *Scratch) fill(ctx context.Context, entries []entry, overlay map[string][]byte) error {
	// Sources are stamped with the time of copying and all else is older, so that make rebuilds.
	newest := time.Now().Add(-2 * time.Second)
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.copyEntry(e, newest); err != nil {
			return err
		}
	}
	for file, content := range overlay {
		if err := s.Write(file, content); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.copyConfigurations()
}

func (s *Scratch) copyEntry(e entry, newest time.Time) error {
	target := s.prefix + e.path
	if e.info.IsDir() {
		return os.MkdirAll(target, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if e.info.Mode()&fs.ModeSymlink != 0 {
		return s.copyLink(e.path, target)
	}
	if !e.info.Mode().IsRegular() {
		return nil
	}
	source, err := os.Open(e.path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()

	var content io.Reader = source
	if !IsSource(e.path) && e.info.Size() <= maxRedirectedSize {
		text, err := io.ReadAll(source)
		if err != nil {
			return err
		}
		if !bytes.Contains(text, []byte{0}) {
			text = []byte(s.redirector.redirect(string(text)))
		}
		if e.info.Name() == cmakeCacheFile {
			s.cmake = append(s.cmake, cmakeCache{filepath.Dir(target), string(text)})
			return nil
		}
		content = bytes.NewReader(text)
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil || IsSource(e.path) {
		return err
	}
	modified := e.info.ModTime()
	if modified.After(newest) {
		modified = newest
	}
	return os.Chtimes(target, time.Time{}, modified)
}

// copyLink points a link at the copy of its target, or at the target itself outside the project.
func (s *Scratch) copyLink(path, link string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		// The build may be about to create the target.
		if target, err = os.Readlink(path); err != nil {
			return err
		}
		target = s.redirector.redirect(target)
	} else if _, inside := s.project.Relative(target); inside {
		target = s.prefix + target
	}
	if err := os.Symlink(target, link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// copyConfigurations copies scripts and settings in the form in which they are run.
func (s *Scratch) copyConfigurations() error {
	for _, config := range append(s.project.ConfigurationNames(), "") {
		dir := filepath.Join(s.project.configsDir(), config)
		files, err := os.ReadDir(dir)
		if err = errors.Join(err, os.MkdirAll(s.prefix+dir, 0o777)); err != nil {
			return err
		}
		for _, file := range files {
			path := filepath.Join(dir, file.Name())
			info, err := os.Stat(path)
			switch {
			case err != nil || info.IsDir():
				continue
			case filepath.Ext(path) != ".sh":
				err = s.copyEntry(entry{path, info}, info.ModTime())
			default:
				var text []byte
				if text, err = readText(path); err == nil {
					err = os.WriteFile(s.prefix+path, []byte(s.redirector.redirect(string(text))), 0o777)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
