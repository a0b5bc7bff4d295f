package scratch

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/project"
)

// Replace gives files of the copy, by their paths under the root, other contents. It removes those whose content is nil.
// A copy of only some files gets none that the project has and it lacks.
func (s *Copy) Replace(files map[string][]byte) error {
	// A link in the copy may lead out of it.
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for file, content := range files {
		mode := fs.FileMode(0o666)
		if info, err := root.Lstat(file); err == nil && info.Mode().IsRegular() {
			mode = info.Mode().Perm() | 0o600
		} else if err != nil && s.scoped && disk.Exists(s.project.Path(file)) {
			continue
		} else if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o777
		}
		if err := root.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if content == nil {
			continue
		}
		if !project.IsSource(file) || project.IsBuildFile(file) {
			content = s.redirected(file, content)
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(file), 0o777), root.WriteFile(file, content, mode)); err != nil {
			return err
		}
	}
	return nil
}
