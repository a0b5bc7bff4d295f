package asm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/toolchain"
)

const (
	// cargoTimeout covers the dependencies too. A call after it goes on from those that are built.
	cargoTimeout = 15 * time.Minute
	// keptWorkspaces is how many workspaces keep their built dependencies.
	keptWorkspaces = 8
	// maxTargets bounds the builds that look for a file's target.
	maxTargets = 4
)

// compileInCrate builds a Rust file as a part of its Cargo package. Where that cannot be done, it compiles it alone.
func (c Caller) compileInCrate(ctx context.Context, j job, manifest string) (compilation, error) {
	words, _ := shellquote.Split(j.options) // parseOptions reports an open quote.
	options, rest, err := splitCargoOptions(words)
	if err != nil {
		return compilation{}, err
	}
	if _, err := shellquote.Split(j.options); err == nil {
		j.options = shellquote.Join(rest...)
	}
	own, err := parseOptions(j.options, rustDialect, c.Dir)
	if err != nil {
		return compilation{}, err
	}
	options.takeRustc(own)

	c.Env = toolchain.WithRustup(c.Env)
	built, why := compilation{}, errors.New("Cargo would run the project's build scripts and macros, which --tools readonly forbids") //nolint:staticcheck // A name.
	if !c.ReadOnly {
		built, why = c.buildCrate(ctx, j, manifest, options)
	}
	if ctx.Err() != nil || why == nil && !built.failed {
		return built, ctx.Err()
	}
	alone, err := c.compileLocally(ctx, j, "")
	if why == nil {
		if err != nil || alone.failed {
			return built, ctx.Err()
		}
		first, _, _ := strings.Cut(strings.Join(built.diagnostics, "\n"), "\n")
		why = errors.New("the crate does not build: " + first)
	}
	alone.notes = append(alone.notes, fmt.Sprintf("The file was compiled alone, without its crate, dependencies and features, because %v.", why))
	return alone, err
}

// buildCrate builds the target that holds the file. The error says why there is no such build.
func (c Caller) buildCrate(ctx context.Context, j job, manifest string, options cargoOptions) (compilation, error) {
	found, err := readCrate(ctx, c.Env, manifest, j.realPath)
	if err != nil {
		return compilation{}, err
	}
	selections := []option{options.target}
	if options.target == nil {
		selections = nil
		for _, t := range found.targets[:min(len(found.targets), maxTargets)] {
			selections = append(selections, t.selection())
		}
	}
	for _, selection := range selections {
		options.target = selection
		if result, holdsFile, err := c.buildTarget(ctx, j, found, options); err != nil || result.failed || holdsFile {
			return result, err
		}
	}
	return compilation{}, fmt.Errorf("no target of %s uses it with these features (options takes --features, --bin and the like)", manifest)
}

func (c Caller) buildTarget(ctx context.Context, j job, in crate, options cargoOptions) (result compilation, holdsFile bool, err error) {
	folder, err := c.targetFolder(in.workspace)
	if err != nil {
		return result, false, err
	}
	forCargo := slices.Concat([]option{options.target, {"--profile", options.profile}}, options.cargo)
	forRustc := slices.Concat(options.rustc...)
	if !strings.Contains(strings.Join(forRustc, " "), "asm-syntax") {
		forRustc = append(forRustc, "-Cllvm-args="+intelSyntax)
	}
	if forRustc = append(forRustc, rustListing...); j.remarks {
		forRustc = append(forRustc, rustRemarks)
	}
	// Cargo does not compile what is unchanged, so each way to compile keeps its own listing.
	listing := filepath.Join(folder, fmt.Sprintf("%.16s.s", disk.Hash(fmt.Appendf(nil, "%q %q %q %q", in.manifest, forCargo, forRustc, cargoSettings(c.Env)))))
	lock := filepath.Join(in.workspace, "Cargo.lock")
	locked, _ := os.ReadFile(lock) // There may be none yet.
	ran, err := proc.Run(ctx, proc.Command{
		Path: "cargo", Dir: filepath.Dir(in.manifest), Timeout: cargoTimeout,
		Args: slices.Concat([]string{"rustc", "--message-format=json", "--color=never", "--target-dir", folder}, slices.Concat(forCargo...), []string{"--"}, forRustc, []string{"--emit=asm=" + listing}),
		// With link-time optimization, rustc leaves vectorizing to the link.
		Env: c.Env.With("CARGO_INCREMENTAL", "0").With("CARGO_PROFILE_"+strings.ToUpper(strings.ReplaceAll(options.profile, "-", "_"))+"_LTO", "false"),
	})
	if err != nil {
		return result, false, err
	}
	compiler, err := probeIn(ctx, c.Env, filepath.Dir(in.manifest), "rustc")
	if err != nil {
		return result, false, err
	}
	result = compilation{
		compiler: compiler.String() + " through Cargo" + withOptions(joinOptions(slices.Concat(forCargo, options.rustc))),
		failed:   ran.Code != 0, wholeCrate: true,
	}
	if now, _ := os.ReadFile(lock); !bytes.Equal(now, locked) {
		result.notes = append(result.notes, "Cargo wrote "+lock+", as any build would have.")
	}
	own := func(file string) string {
		if file = anchored(in.workspace, file); file == j.realPath {
			return ""
		}
		return filepath.Base(file)
	}
	artifacts := result.readCargo(ran, buildlog.Paths{Dir: c.Dir, Root: in.workspace, Bases: []string{in.workspace}}, own)
	if result.failed || !in.includes(artifacts, j.realPath) {
		return result, false, nil
	}
	raw, err := readFile(listing, maxAssembly)
	result.lines = clean(string(raw), own)
	return result, true, err
}

// cargoSettings returns the variables that can make one command build other code.
func cargoSettings(env proc.Env) []string {
	settings := slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return !hasPrefix(pair, "CARGO_", "RUST") })
	slices.Sort(settings)
	return settings
}

// readCargo sorts Cargo's messages into remarks and diagnostics, and returns the files of the last thing that it built.
func (c *compilation) readCargo(ran proc.Result, paths buildlog.Paths, own func(file string) string) (artifacts []string) {
	for text := range strings.Lines(ran.Stdout) {
		var record struct {
			Filenames []string
			Message   struct{ Level, Rendered string }
		}
		if json.Unmarshal([]byte(text), &record) != nil {
			continue
		}
		headline, _, _ := strings.Cut(record.Message.Rendered, "\n")
		if r, isRemark := readRemark(headline, own); isRemark {
			c.remarks = append(c.remarks, r)
		} else if record.Filenames != nil {
			artifacts = record.Filenames
		}
	}
	log := buildlog.Log{Stdout: strings.NewReader(ran.Stdout), Stderr: strings.NewReader(ran.Stderr)}
	if c.failed {
		log.Ending = "cargo " + ran.Ending()
	}
	report, _ := buildlog.ReadCargo(log, paths) // A string cannot fail to be read.
	c.takeDiagnostics(report)
	if ran.TimedOut {
		c.notes = append(c.notes, "Cargo "+ran.Ending()+". Another call goes on from the dependencies that it has built.")
	}
	return artifacts
}

// targetFolder returns where a workspace is built, away from the user's own target folder.
func (c Caller) targetFolder(workspace string) (string, error) {
	state, err := home.Dir(c.Env)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(state, "crates", fmt.Sprintf("%.16s", disk.Hash([]byte(workspace))))
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Chtimes(folder, time.Time{}, time.Now())); err != nil {
		return "", err
	}
	home.TrimFolders(filepath.Dir(folder), keptWorkspaces)
	return folder, nil
}
