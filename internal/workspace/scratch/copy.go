package scratch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/project"
)

// fill copies entries, the configurations and the overlay into an empty scratch copy.
func (s *Copy) fill(ctx context.Context, entries []project.Entry, overlay map[string][]byte) error {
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

func (s *Copy) copyEntry(e project.Entry, newest time.Time) error {
	target := s.prefix + e.Path
	if e.Info.IsDir() {
		return os.MkdirAll(target, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if e.Info.Mode()&fs.ModeSymlink != 0 {
		return s.copyLink(e.Path, target)
	}
	if !e.Info.Mode().IsRegular() {
		return nil
	}
	if project.IsSource(e.Path) && !project.IsBuildFile(e.Path) {
		return s.copyFile(e, target, false)
	}
	key := s.dataKey(e)
	if !s.takeData(key, target) {
		if err := s.copyFile(e, target, e.Info.Size() <= project.MaxTextSize); err != nil {
			return err
		}
	}
	modified := e.Info.ModTime()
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
func (s *Copy) copyFile(e project.Entry, target string, redirect bool) error {
	source, err := os.Open(e.Path)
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
		text = s.redirected(e.Path, text)
		if e.Info.Name() == project.CMakeCacheFile {
			s.cmake = append(s.cmake, cmakeCache{filepath.Dir(target), string(text)})
			return nil
		}
		content = bytes.NewReader(text)
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.Info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// redirected makes the paths in a text file lead into the copy, and a script's compilers to their stand-ins.
func (s *Copy) redirected(path string, text []byte) []byte {
	if bytes.Contains(text, []byte{0}) {
		return text
	}
	isScript := project.IsBuildFile(path) || bytes.HasPrefix(text, []byte("#!"))
	if text = []byte(s.redirector.redirect(string(text))); isScript {
		return []byte(s.rerouteCompilers(string(text)))
	}
	return text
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
func (s *Copy) copyLink(path, link string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		// The build may be about to create the target.
		if target, err = os.Readlink(path); err != nil {
			return err
		}
		target = s.redirector.redirect(target)
	} else if disk.WithinAny(s.copied, target) {
		target = s.prefix + target
	}
	if err := os.Symlink(target, link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// copyConfigurations copies scripts and settings in the form in which they are run.
func (s *Copy) copyConfigurations() error {
	for _, config := range append(s.project.ConfigurationNames(), "") {
		dir := filepath.Join(s.project.ConfigsDir(), config)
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
				err = s.copyEntry(project.Entry{Path: path, Info: info}, info.ModTime())
			default:
				var text []byte
				if text, err = disk.ReadText(path); err == nil {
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
