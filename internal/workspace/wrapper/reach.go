package wrapper

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/workspace/scratch"
)

// reachFile keeps the error of a wrapper that was led into the user's tree, since a script may ignore its failure.
const reachFile = "reach"

// resolve follows the links in a path whose last part may not exist yet.
func resolve(path string) string {
	if !filepath.IsAbs(path) {
		dir, _ := os.Getwd() // Without one the compiler fails too.
		path = dir + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name)
}

// checkReach refuses to write into the user's tree, and to read a file there in place of its copy.
func (w *wrapper) checkReach(verb string, paths ...string) error {
	prefix := scratch.Prefix(w.Dir)
	original, isCopy := strings.CutPrefix(w.Root, prefix)
	if !isCopy {
		return nil
	}
	for _, path := range paths {
		if path = resolve(path); !strings.HasPrefix(path, original+"/") || strings.HasPrefix(path, filepath.Dir(prefix)+"/") {
			continue
		}
		// A project that is a home or temporary folder also holds things that are not part of it.
		counterpart := prefix + path
		if verb == "write" && original != resolve(os.TempDir()) {
			counterpart = filepath.Dir(counterpart)
		}
		if _, err := os.Stat(counterpart); err != nil {
			continue
		}
		err := fmt.Errorf("the build tried to %s %s in the project itself instead of its scratch copy, by a path that it computes: "+
			"use relative paths or $DP_PROJECT_ROOT_DIR in the scripts and build files", verb, path)
		_ = os.WriteFile(filepath.Join(w.Dir, reachFile), []byte(err.Error()), 0o600) // The error is printed too.
		return err
	}
	return nil
}

// checkCommandReach checks the files that a command line names.
func (w *wrapper) checkCommandReach() error {
	var inputs, outputs []string
	for _, a := range w.arguments {
		if !a.isFlag() && a.words[0] != "-" {
			inputs = append(inputs, a.words[0])
		}
	}
	if w.output != "" && w.output != "-" {
		outputs = []string{w.output}
	} else if len(inputs) > 0 && !w.plain {
		outputs = []string{w.objectFor(inputs[0])}
	}
	if err := w.checkReach("read", inputs...); err != nil {
		return err
	}
	return w.checkReach("write", outputs...)
}
