package build

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/toolchain"
)

var (
	// jsonCommands take --message-format=json for rustc's diagnostics. To others it is unknown or means something else.
	jsonCommands = []string{"build", "b", "check", "c", "clippy", "test", "t", "bench", "run", "r", "doc", "d", "rustc", "rustdoc", "fix", "install"}
	// valueOptions come before the subcommand and take the next word.
	valueOptions = []string{"--config", "--color", "-Z", "-C", "--explain"}
)

// cargoLine is cargo's arguments, split at the subcommand and at "--".
type cargoLine struct {
	global     []string
	subcommand string
	own, rest  []string
}

func parseCargo(command string, args []string) (cargoLine, error) {
	all, err := words(command)
	if err != nil {
		return cargoLine{}, err
	}
	if len(all) > 0 && all[0] == "cargo" {
		all = all[1:]
	}
	if len(all) == 0 {
		return cargoLine{}, errors.New(`command is empty: name a cargo command, such as "build" or "+nightly test"`)
	}
	all = append(all, args...)
	at := 0
	for ; at < len(all) && (strings.HasPrefix(all[at], "+") || strings.HasPrefix(all[at], "-")); at++ {
		if slices.Contains(valueOptions, all[at]) {
			at++
		}
	}
	if at >= len(all) {
		return cargoLine{global: all}, nil
	}
	line := cargoLine{global: all[:at], subcommand: all[at], own: all[at+1:]}
	if dashes := slices.Index(line.own, "--"); dashes >= 0 {
		line.own, line.rest = line.own[:dashes], line.own[dashes:]
	}
	return line, nil
}

// option returns one of the subcommand's options that takes a value, as it was written.
func (c cargoLine) option(name string) []string {
	for i, arg := range c.own {
		if arg == name {
			return c.own[i:min(i+2, len(c.own))]
		} else if strings.HasPrefix(arg, name+"=") {
			return c.own[i : i+1]
		}
	}
	return nil
}

func (c cargoLine) compiles() bool { return slices.Contains(jsonCommands, c.subcommand) }

func (c cargoLine) arguments() []string {
	if c.subcommand == "" {
		return c.global
	}
	added := []string{c.subcommand}
	if c.compiles() && c.option("--message-format") == nil { // cargo refuses a second one.
		added = append(added, "--message-format=json")
	}
	return slices.Concat(c.global, added, c.own, c.rest)
}

// CargoRunsTests reports whether a cargo command is one that runs tests.
func CargoRunsTests(command string, args []string) bool {
	line, _ := parseCargo(command, args) // Cargo reports the error.
	return line.runsTests()
}

func (c cargoLine) runsTests() bool {
	if c.subcommand == "nextest" || c.subcommand == "miri" {
		return slices.ContainsFunc(c.own, func(word string) bool {
			return word == "test" || c.subcommand == "nextest" && (word == "run" || word == "r")
		})
	}
	return (c.subcommand == "test" || c.subcommand == "t") && !slices.Contains(c.own, "--no-run")
}

// Cargo runs a cargo command.
func Cargo(ctx context.Context, r Request) (Result, error) {
	line, err := parseCargo(r.Command, r.Args)
	if err == nil {
		err = r.prepare()
	}
	if err != nil {
		return Result{}, err
	}
	cargo := proc.Command{Path: "cargo", Args: line.arguments(), Dir: r.Dir, Env: toolchain.WithRustup(r.Env)}
	r.runsTests = line.runsTests()
	root := workspaceRoot(ctx, cargo, line)
	paths := buildlog.Paths{Dir: r.Dir, Root: root, Bases: []string{root, r.Dir}}
	uncaptured := r.runsTests && (line.has("--nocapture", "--no-capture") || cmp.Or(r.Env.Get("RUST_TEST_NOCAPTURE"), "0") != "0")
	result, err := run(ctx, r, []step{{Command: cargo, read: buildlog.ReadCargo, paths: paths, uncaptured: uncaptured}})
	if result.Failed > 0 && result.ExitCode != 0 && !slices.Contains(line.own, "--no-fail-fast") {
		result.Notes = append(result.Notes, "Tests after the first failure may not have run: --no-fail-fast runs them all.")
	}
	// A failed command's own output is in its error.
	if !uncaptured && !line.has("--show-output") && (!result.Success() || !line.isRunForItsText()) {
		result.Printed, result.Remarked = buildlog.Excerpt{}, buildlog.Excerpt{}
	}
	return result, err
}

func (c cargoLine) has(options ...string) bool {
	return slices.ContainsFunc(slices.Concat(c.own, c.rest), func(arg string) bool { return slices.Contains(options, arg) })
}

func (c cargoLine) isRunForItsText() bool {
	return c.has("--list", "--help", "-h") || !c.runsTests() && !slices.Contains([]string{"build", "b", "check", "c", "clippy"}, c.subcommand)
}

// workspaceRoot returns the folder that rustc's file names start from.
func workspaceRoot(ctx context.Context, cargo proc.Command, line cargoLine) string {
	cargo.Args = slices.Concat([]string{"locate-project", "--workspace", "--message-format=plain"}, line.option("--manifest-path"))
	if len(line.global) > 0 && strings.HasPrefix(line.global[0], "+") {
		cargo.Args = slices.Insert(cargo.Args, 0, line.global[0])
	}
	cargo.Timeout = 10 * time.Second
	located, err := proc.Run(ctx, cargo)
	if manifest := strings.TrimSpace(located.Stdout); err == nil && located.Code == 0 && filepath.IsAbs(manifest) {
		return filepath.Dir(manifest)
	}
	return cargo.Dir // The command itself will say what is wrong.
}
