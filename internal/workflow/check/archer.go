package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/engine/team"
	"lathe/internal/source"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

// askArcher lets ThreadSanitizer decide the constructs that need the real OpenMP library. Without it they stay unknown.
func (c checker) askArcher(ctx context.Context, result *Result) error {
	if !slices.ContainsFunc(result.Constructs, func(construct team.Construct) bool { return construct.NeedsThreads }) {
		return nil
	}
	archer := toolchain.Archer(ctx, c.project.Env, c.clang)
	if archer == "" {
		return ctx.Err()
	}
	c.Progress.Report(0, 0, "running it under ThreadSanitizer")
	races, succeeded, err := c.sanitize(ctx, archer)
	for i := range result.Constructs {
		construct := &result.Constructs[i]
		if !construct.NeedsThreads {
			continue
		}
		for _, r := range races {
			if r.liesIn(construct) && len(construct.Findings) < team.MaxFindings {
				construct.Findings = append(construct.Findings, r.Finding)
			}
		}
		if len(construct.Findings) > 0 {
			construct.Verdict, construct.Reason = team.Fault, ""
		} else if succeeded && len(races) == 0 {
			construct.Verdict, construct.Basis, construct.Reason = team.Clean, "sanitized", ""
			construct.Assumes = []string{"other schedules are as safe as the one that ThreadSanitizer saw"}
		}
	}
	return err
}

func (c checker) sanitize(ctx context.Context, archer string) (races []race, succeeded bool, err error) {
	copied, err := scratch.New(ctx, c.project, c.Config, c.Overlay)
	if err != nil {
		return nil, false, err
	}
	defer copied.Remove()
	standIns := wrapper.ClangOpenMP(c.project.Env, c.clang)
	standIns.RaceCheck = true
	env, err := standIns.Env(copied.Env(c.settings, team.Threads).With("CC", "clang").With("CXX", "clang++"), copied.Spare)
	if err != nil {
		return nil, false, err
	}
	run, err := copied.Build(ctx, c.config.Compile, env, c.Timeout)
	if err != nil || run.Code != 0 {
		return nil, false, err
	}
	log := filepath.Join(copied.Spare, "races")
	env = toolchain.WithRaceCheck(env.With("OMP_WAIT_POLICY", "passive"), c.clang, archer, log)
	if run, err = copied.Run(ctx, c.config.Execute, proc.Command{Env: env, Timeout: cmp.Or(c.Sample, c.Timeout)}); err != nil {
		return nil, false, err
	}
	logs, _ := filepath.Glob(log + ".*") // The pattern is valid.
	for _, path := range logs {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, false, err
		}
		races = append(races, parseRaces(string(text), copied.Root)...)
	}
	return races, run.Code == 0, nil
}

// race is a report of ThreadSanitizer's, with the project's lines on both its stacks.
type race struct {
	team.Finding
	frames []source.Place
}

func (r race) liesIn(c *team.Construct) bool {
	return slices.ContainsFunc(r.frames, func(at source.Place) bool {
		return at.File == c.File && c.Line <= at.Line && at.Line <= c.EndLine || slices.Contains(c.Inner, at)
	})
}

var (
	accessHeading = regexp.MustCompile(`(?i)^\s*(?:previous )?(?:atomic )?(read|write) of size`)
	globalName    = regexp.MustCompile(`Location is global '([^']+)'`)
)

func parseRaces(log, root string) (races []race) {
	frame := regexp.MustCompile(`(?m)^\s*#\d+ .* ` + regexp.QuoteMeta(root) + `/(.+?):(\d+)`)
	for _, report := range strings.Split(log, "WARNING: ThreadSanitizer: data race")[1:] {
		r := race{Finding: team.Finding{Kind: team.Race, Variable: "memory"}}
		if match := globalName.FindStringSubmatch(report); match != nil {
			r.Variable = match[1]
		}
		_, report, _ = strings.Cut(report, "\n")
		for _, stack := range strings.Split(report, "\n\n") {
			heading := accessHeading.FindStringSubmatch(stack)
			if heading == nil {
				continue
			}
			access := team.Access{Kind: strings.ToLower(heading[1])}
			for i, match := range frame.FindAllStringSubmatch(stack, -1) {
				line, _ := strconv.Atoi(match[2]) // It has only digits.
				if r.frames = append(r.frames, source.Place{File: filepath.Clean(match[1]), Line: line}); i == 0 {
					access.Place = r.frames[len(r.frames)-1]
				}
			}
			r.Accesses = slices.Insert(r.Accesses, 0, access)
		}
		if len(r.Accesses) == 2 {
			first, second := r.Accesses[0], r.Accesses[1]
			r.Message = fmt.Sprintf("ThreadSanitizer saw a %s at %s:%d race with a %s at %s:%d", first.Kind, first.File, first.Line, second.Kind, second.File, second.Line)
			races = append(races, r)
		}
	}
	return races
}
