package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/asm"
	"lathe/internal/frontend/terminal"
)

func asmCommand() *cobra.Command {
	var service string
	q := newQuestion(&cobra.Command{
		Use:   "asm FILE|-",
		Short: "Show the assembly of a file, or of code on standard input",
		Long: "Show the assembly of a file, compiled here with its flags from compile_commands.json, or through Cargo.\n" +
			"Code on standard input goes to Compiler Explorer, unless --compiler names a local one. FILE may also be one of its short links.",
		Example: "  lathe asm solver.c --function dot --options -O2 --source\n" +
			"  lathe asm solver.c --function dot --options -O2 --compare '-O3 -ffast-math'\n" +
			"  echo 'int twice(int n) { return 2 * n; }' | lathe asm - --compiler local --options -O2",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one source file, or - for standard input, not %d arguments", len(args))
			} else if command.Flags().Changed(godboltFlag) {
				return asm.CheckURL(service)
			}
			return nil
		},
	})
	q.text("function", "function", "show only this function")
	q.text("options", "options", "the compiler's flags")
	q.text("compiler", "compiler", "local, a compiler on PATH, or an id of Compiler Explorer's, which uploads the file")
	q.text("language", "language", "c, c++, rust or another of Compiler Explorer's (default: the extension's, or C++)")
	completeWith(q.Command, "language", "c", "c++", "rust")
	q.list("library", "libraries", "a library of Compiler Explorer's, such as fmt or boost@1.85")
	q.toggle("source", "source_lines", false, "put each source line before its instructions")
	q.toggle("remarks", "remarks", false, "say which loops were vectorized, and why others were not")
	q.toggle("cycles", "cycles", false, "add llvm-mca's cycles per iteration of each innermost loop")
	q.text("compare", "compare_options", "compile with these flags too, and show the difference")
	q.number("offset", "offset", "lines to skip, after a listing was cut", 0)
	q.Flags().StringVar(&service, godboltFlag, "", "another Compiler Explorer, or off (default: $"+asm.URLVariable+")")
	return q.finish(func(c caller, args []string) error {
		if service != "" {
			c.env = c.env.With(asm.URLVariable, service)
		}
		var source object
		if strings.HasPrefix(args[0], "https://") || strings.HasPrefix(args[0], "http://") {
			source = object{"link": args[0]}
		} else if args[0] != "-" {
			source = object{"file_path": c.source(args[0])}
		} else {
			code, err := q.readInput()
			if err != nil {
				return err
			}
			source = object{"code": string(code)}
		}
		answer := q.ask(c, "get_assembly", source)
		if answer.IsError {
			return terminal.ToolError(answer)
		} else if q.asJSON {
			return json.NewEncoder(q.OutOrStdout()).Encode(object{"status": "success", "text": answer.Text})
		}
		printer(q.Command, q.OutOrStdout(), c.env).Text(answer.Text)
		return nil
	})
}
