// Package revision reads how a project's files were at a git revision. It changes nothing in the repository.
package revision

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

// maxBytes bounds the files that differ, which are held in memory.
const maxBytes = 1 << 30

// git's modes of a tree's entries.
const (
	absent    = "000000"
	link      = "120000"
	submodule = "160000"
)

// Files maps paths under the project's root to their earlier content, which is nil for a file that did not exist.
type Files map[string][]byte

// Read returns the files that may differ between a revision and the working tree. Of those that git does not track,
// only sources count as new: the others are likely to be inputs.
func Read(ctx context.Context, p *project.Project, revision string) (Files, error) {
	git := func(stdin string, out io.Writer, args ...string) (string, error) {
		result, err := proc.Run(ctx, proc.Command{Path: "git", Args: args, Dir: p.Root, Env: p.Env, Stdin: strings.NewReader(stdin), StdoutCopy: out})
		if err == nil && result.Code != 0 {
			reason, _, _ := strings.Cut(strings.TrimSpace(result.Stderr), "\n")
			err = fmt.Errorf("git cannot read the revision %.80q of %s (%s): give a commit, branch or tag, such as HEAD", revision, p.Root, reason)
		} else if err == nil && out == nil && result.StdoutLength > proc.DefaultOutputLimit {
			err = fmt.Errorf("too many files differ from the revision %.80q: give a later one", revision)
		}
		return result.Stdout, err
	}
	tree, err := git("", nil, "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return nil, err
	}
	others := []string{"--", ".", ":(exclude)" + project.Folder}
	untracked, err := git("", nil, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, others...)...)
	if err != nil {
		return nil, err
	}
	changes, err := git("", nil, append([]string{"diff-index", "-z", "--relative", "--no-renames", "--ignore-submodules=untracked", strings.TrimSpace(tree)}, others...)...)
	if err != nil {
		return nil, err
	}

	files := Files{}
	for file := range strings.SplitSeq(untracked, "\x00") {
		if project.IsSource(file) {
			files[file] = nil
		}
	}
	var names, modes []string
	var objects strings.Builder
	for fields := strings.Split(changes, "\x00"); len(fields) > 1; fields = fields[2:] {
		change := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		switch mode, file := change[0], fields[1]; {
		case mode == submodule || change[1] == submodule:
			return nil, fmt.Errorf("the submodule %s differs from the revision %.80q, and lathe does not go back in submodules", file, revision)
		case mode == absent:
			files[file] = nil
		default:
			names, modes = append(names, file), append(modes, mode)
			objects.WriteString(change[2] + "\n")
		}
	}
	var contents boundedBuffer
	if _, err := git(objects.String(), &contents, "cat-file", "--batch"); err != nil {
		return nil, err
	} else if contents.overflowed {
		return nil, fmt.Errorf("the files that differ from the revision %.80q hold more than %d MiB: give a later one", revision, maxBytes>>20)
	}
	reader := bufio.NewReader(&contents.content)
	for i, file := range names {
		var object, kind string
		var size int
		if _, err := fmt.Fscanln(reader, &object, &kind, &size); err != nil {
			return nil, fmt.Errorf("git lacks %s of the revision %.80q: %w", file, revision, err)
		}
		content := make([]byte, size+len("\n"))
		if _, err := io.ReadFull(reader, content); err != nil {
			return nil, err
		}
		if modes[i] != link {
			files[file] = content[:size]
		} else if target, _ := os.Readlink(p.Path(file)); target != string(content[:size]) {
			return nil, fmt.Errorf("the link %s differs from the revision %.80q, and lathe does not restore links", file, revision)
		}
	}
	return files, nil
}

type boundedBuffer struct {
	content    bytes.Buffer
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.overflowed = b.overflowed || b.content.Len()+len(data) > maxBytes; b.overflowed {
		return len(data), nil
	}
	return b.content.Write(data)
}
