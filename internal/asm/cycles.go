package asm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

const (
	maxLoops = 8
	// modelledIterations is enough to make the pipeline's filling negligible.
	modelledIterations = 200
	maxLoopLength      = 2000
)

// architecture is what llvm-mca needs to know of a listing.
type architecture struct {
	goarch, triple string
	// usualCPU stands in where llvm-mca has a model of neither the options' processor nor this machine's.
	usualCPU  string
	registers *regexp.Regexp
}

var (
	architectures = []architecture{
		{"amd64", "x86_64", "icelake-server", regexp.MustCompile(`\b(?:[re](?:[abcd]x|[sd]i|bp)|[xyz]mm\d+)\b`)},
		{"arm64", "aarch64", "cortex-a72", regexp.MustCompile(`(?m)^\s+\w+\s+[wx]\d+, [wx#\[\d]`)},
	}

	namedCPU    = regexp.MustCompile(`(?:-march|-mcpu|-mtune|target-cpu)=([\w.-]+)`)
	hostCPU     = regexp.MustCompile(`Host CPU: (\w\S*)`)
	totalCycles = regexp.MustCompile(`Total Cycles: +(\d+)`)
	throughput  = regexp.MustCompile(`Block RThroughput: +([\d.]+)`)

	// symbolForms take demangled names, which no assembler reads, out of operands. An address costs the same without.
	symbolForms = []struct {
		pattern     *regexp.Regexp
		replacement string
	}{
		{regexp.MustCompile(`PTR [^\[]+\[`), "PTR ["},
		{regexp.MustCompile(`\[rip ?\+.*\]`), "[rip]"},
		{regexp.MustCompile(`(lea +\w+, )[^\[]*\[rip`), "${1}[rip"},
		{regexp.MustCompile(`\S+\(%rip\)`), "(%rip)"},
		{regexp.MustCompile(`(?:OFFSET|offset) .*`), "0"},
		{regexp.MustCompile(`:(?:got_)?lo12:[^\]]*`), "0"},
		{regexp.MustCompile(`(adrp +\w+, ).*`), "${1}symbol"},
	}
)

// describeCycles returns llvm-mca's estimate for each innermost loop of the functions in view.
func (c Caller) describeCycles(ctx context.Context, v view) ([]string, error) {
	tool := findMCA(c.Env)
	if tool == "" {
		return []string{"  llvm-mca is not installed: it comes with LLVM's tools, as in the package llvm."}, nil
	}
	byFunction := map[string][]block{}
	for _, b := range v.blocks {
		byFunction[b.function] = append(byFunction[b.function], b)
	}
	var lines []string
	omitted := 0
	for _, f := range ownFirst(functionsOf(v.blocks)) {
		for _, loop := range innermostLoops(byFunction[f.name]) {
			if len(lines) == maxLoops {
				omitted++
				continue
			}
			estimate, err := c.estimate(ctx, tool, loop, v.compiler)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				estimate = "no estimate, since " + err.Error()
			}
			lines = append(lines, fmt.Sprintf("  %s, %s: %s", buildlog.Clip(f.name, maxNameShown), loop.describe(), estimate))
		}
	}
	if len(lines) == 0 {
		return []string{"  No loop of x86 or arm64 code is in the listing. The compiler may have unrolled it, or replaced it by a call or a formula."}, nil
	} else if omitted > 0 {
		lines = append(lines, fmt.Sprintf("  (and %d more: narrow them with function)", omitted))
	}
	return append(lines, "  The model assumes no cache miss and no mispredicted branch. A vectorized or unrolled iteration does several of the source's."), nil
}

func (s stretch) describe() string {
	where := s.label
	if i := slices.IndexFunc(s.instructions, func(l line) bool { return l.file == "" && l.number > 0 }); i >= 0 {
		where += fmt.Sprintf(" (line %d)", s.instructions[i].number)
	}
	return fmt.Sprintf("%s, %d instructions", buildlog.Clip(where, maxNameShown), len(s.instructions))
}

// findMCA prefers the newest, which knows the most processors.
func findMCA(env proc.Env) string {
	best, newest := "", 0
	for _, dir := range env.PathDirs() {
		entries, _ := os.ReadDir(dir) // PATH often names folders that do not exist.
		for _, entry := range entries {
			suffix, isMCA := strings.CutPrefix(entry.Name(), "llvm-mca-")
			if major, err := strconv.Atoi(suffix); isMCA && err == nil && major > newest && onPath(env, entry.Name()) {
				best, newest = filepath.Join(dir, entry.Name()), major
			}
		}
	}
	plain, _ := env.LookPath("llvm-mca")
	return cmp.Or(best, plain)
}

// estimate models a loop on the processor that the compiler's options name, or else on this machine's.
func (c Caller) estimate(ctx context.Context, tool string, loop stretch, options string) (string, error) {
	if len(loop.instructions) > maxLoopLength {
		return "", fmt.Errorf("the limit is %d instructions", maxLoopLength)
	}
	text, caveats := loop.assemblable()
	i := slices.IndexFunc(architectures, func(a architecture) bool { return a.registers.MatchString(text) })
	if i < 0 {
		return "", errors.New("only x86 and arm64 are modelled")
	}
	target := architectures[i]
	if target.goarch == "amd64" && !strings.Contains(text, "%") {
		text = ".intel_syntax noprefix\n" + text
	}
	mca := func(args ...string) (proc.Result, error) {
		return proc.Run(ctx, proc.Command{Path: tool, Args: args, Dir: "/", Env: c.Env, Timeout: localTimeout, Stdin: strings.NewReader(text)})
	}
	var processors []string
	for _, m := range slices.Backward(namedCPU.FindAllStringSubmatch(options, -1)) {
		if m[1] != "native" && m[1] != "generic" && !hasPrefix(m[1], "x86-64", "armv") { // Those name no processor.
			processors = append(processors, m[1])
		}
	}
	if target.goarch == runtime.GOARCH {
		about, _ := mca("--version") // The next run reports a tool that cannot start.
		if m := hostCPU.FindStringSubmatch(about.Stdout); m != nil && m[1] != "generic" {
			processors = append(processors, m[1])
		}
	}
	complaint := ""
	for _, cpu := range append(processors, target.usualCPU) {
		ran, err := mca("-mtriple="+target.triple, "-mcpu="+cpu, fmt.Sprint("-iterations=", modelledIterations), "-all-views=false", "-summary-view")
		if err != nil {
			return "", err
		}
		total, bound := totalCycles.FindStringSubmatch(ran.Stdout), throughput.FindStringSubmatch(ran.Stdout)
		// It goes on without an instruction that it cannot read, and without a processor that it does not know.
		if complaint = ran.Stderr; total != nil && bound != nil && !strings.Contains(complaint, "error:") && !strings.Contains(complaint, "not a recognized") {
			cycles, _ := strconv.ParseFloat(total[1], 64)
			return fmt.Sprintf("%.1f cycles per iteration on %s (%s if no iteration waited for another)%s", cycles/modelledIterations, cpu, bound[1], caveats), nil
		}
	}
	_, cause, _ := strings.Cut(complaint, "error: ")
	return "", fmt.Errorf("llvm-mca said %.120q", strings.Join(strings.Fields(cmp.Or(cause, complaint)), " "))
}

// assemblable returns a loop as an assembler reads it, and how that differs from what runs.
func (s stretch) assemblable() (text, caveats string) {
	var lines []string
	calls, branches := false, 0
	for _, l := range s.instructions {
		text := withoutComment(l.text)
		switch mnemonic := l.mnemonic(); {
		case hasPrefix(mnemonic, "call") || mnemonic == "bl" || mnemonic == "blr": // llvm-mca would invent a cost of 100 cycles.
			calls = true
			continue
		case branch.MatchString(mnemonic):
			if !unconditional.MatchString(mnemonic) {
				branches++
			}
			if mnemonic[0] == 'j' {
				text = mnemonic + " symbol"
			}
		}
		for _, form := range symbolForms {
			text = form.pattern.ReplaceAllString(text, form.replacement)
		}
		lines = append(lines, text+"\n")
	}
	if calls {
		caveats += ", without its calls"
	}
	if branches > 1 {
		caveats += ", with all its branches' instructions in a row"
	}
	return strings.Join(lines, ""), caveats
}
