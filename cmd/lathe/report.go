package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
	"lathe/internal/frontend/html"
	"lathe/internal/workspace/project"
)

func reportCommand() *cobra.Command {
	var projectPath, output string
	command := &cobra.Command{
		Use:     "report",
		Short:   "Write the profile, the verdicts and the tuning as one HTML page",
		Example: "  lathe report -o report.html",
		Args:    cobra.NoArgs,
		RunE: action(func(command *cobra.Command, c caller, _ []string) error {
			p, err := c.findProject(projectPath, "")
			if err != nil {
				return err
			}
			var page bytes.Buffer
			if err := html.Write(command.Context(), &page, p); err != nil {
				return err
			}
			if output == "-" {
				_, err = page.WriteTo(command.OutOrStdout())
			} else if err = savePage(project.Absolute(c.env, c.dir, output), page.Bytes()); err == nil {
				printer(command, command.OutOrStdout(), c.env).Note(remedy.Say(fmt.Sprintf("Wrote %q (%v).", output, size(page.Len()))))
			}
			return err
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "lathe-report.html", "the file to write, or - for standard output")
	_ = command.MarkFlagFilename("output", "html") // It was defined just now.
	addProjectFlag(command, &projectPath)
	return command
}

// savePage replaces only a web page, so that a slip such as `-o main.c` loses nothing.
func savePage(path string, page []byte) error {
	info, err := os.Stat(path)
	isPage := slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path)))
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%q is a folder: give a file's name, such as report.html", path)
	case err == nil && !info.Mode().IsRegular(): // Such as /dev/stdout, which a rename would replace.
		return os.WriteFile(path, page, 0o666)
	case err == nil && info.Size() > 0 && !isPage:
		return fmt.Errorf("%q exists and is not named .html, so it was left alone: choose another name", path)
	default:
		return disk.WriteFile(path, page)
	}
}
