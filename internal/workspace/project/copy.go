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
	if IsSource(e.path) && !IsBuildFile(e.path) {
		return s.copyFile(e, target, false)
	}
	key := s.dataKey(e)
	if !s.takeData(key, target) {
		if err := s.copyFile(e, target, e.info.Size() <= maxRedirectedSize); err != nil {
			return err
		}
	}
	modified := e.info.ModTime()
	if modified.After(newest) {
		modified = newest
	}
	if err := os.Chtimes(target, time.Time{}, modified); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.noteData(key, target)
	return nil
}

// copyFile copies a file, unless it is unreadable or has to be made anew.
func (s *Scratch) copyFile(e entry, target string, redirect bool) error {
	source, err := os.Open(e.path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()

	if isPrecompiledHeader(source) {
		return nil
	}
	var content io.Reader = source
	if redirect {
		text, err := io.ReadAll(source)
		if err != nil {
			return err
		}
		if !bytes.Contains(text, []byte{0}) {
			isScript := IsBuildFile(e.path) || bytes.HasPrefix(text, []byte("#!"))
			if text = []byte(s.redirector.redirect(string(text))); isScript {
				text = []byte(s.rerouteCompilers(string(text)))
			}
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
	return errors.Join(err, file.Close())
}

// isPrecompiledHeader recognizes gcc's and clang's, which would stand in for a header that has been patched.
func isPrecompiledHeader(file *os.File) bool {
	if extension := filepath.Ext(file.Name()); extension != ".gch" && extension != ".pch" {
		return false
	}
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // A shorter file is none.
	return string(magic[:]) == "gpch" || string(magic[:]) == "CPCH"
}

// copyLink points a link at the copy of its target, or at the target itself if that is not copied.
func (s *Scratch) copyLink(path, link string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		// The build may be about to create the target.
		if target, err = os.Readlink(path); err != nil {
			return err
		}
		target = s.redirector.redirect(target)
	} else if withinAny(s.copied, target) {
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
				if text, err = ReadText(path); err == nil {
					err = os.WriteFile(s.prefix+path, []byte(s.rerouteCompilers(s.redirector.redirect(string(text)))), 0o777)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
