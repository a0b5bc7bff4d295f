package enginetest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
)

const kernelsPerProgram = 50

var racingKernel = regexp.MustCompile(`\bkernel(\d+)`)

// checkRandomProgram analyses generated kernels on one input. With every suggestion that is proved or
// guarded, they must then give the serial results on other inputs, without a race. Observed ones must on that input.
func checkRandomProgram(t *testing.T, seed uint64, name string, inputs int) {
	t.Parallel()
	text := randomProgram(seed, strings.HasSuffix(name, ".cpp"), kernelsPerProgram)
	p := newProject(t, map[string]string{name: text, "driver.h": string(must(os.ReadFile("testdata/random/driver.h"))(t))})
	p.instrumented(buildCommand(name, "$CC", "$CXX", "-w") + "; timeout 300 ./prog " + profiledInput)
	loops := slices.DeleteFunc(p.analyze().Loops, func(loop verdict.Loop) bool { return loop.File != name })
	counts := map[verdict.Basis]int{}
	for _, loop := range loops {
		counts[loop.Evidence.Basis]++
	}
	t.Logf("%d loops: %d proved, %d guarded, %d observed", len(loops), counts[verdict.Proved], counts[verdict.Guarded], counts[verdict.Observed])
	if counts[verdict.Proved]+counts[verdict.Guarded] < kernelsPerProgram/10 {
		t.Errorf("too few suggestions to test: %v", counts)
	}
	for i, loop := range loops {
		switch {
		case loop.Evidence.Basis != verdict.Observed:
		case len(loop.Pragma.Clauses) > 0: // they take effect on one thread too
			loops[i].Pragma = nil
		default:
			loop.Pragma.Guard = verdict.Conjunction(loop.Pragma.Guard, "is_first_input")
		}
	}
	patched := withPragmas(t, text, loops)
	p.write(name, patched)

	run := "timeout 300 ./prog " + randomInputs(seed, inputs)
	serial := strings.Split(p.shell(p.env, buildCommand(name, p.clang.CC, p.clang.CXX, "-w")+"; "+run), "\n")
	p.shell(p.env, buildCommand(name, p.clang.CC, p.clang.CXX, "-w "+raceFlags))
	parallel := p.try(p.underArcher().With("OMP_NUM_THREADS", "5").With("OMP_MAX_ACTIVE_LEVELS", "1"), run)

	faults := map[string]string{}
	for _, kernel := range racingKernel.FindAllString(parallel.Stderr, -1) {
		faults[kernel] = "races"
	}
	for i, line := range strings.Split(parallel.Stdout, "\n") {
		if i < len(serial) && line != serial[i] {
			faults[racingKernel.FindString(serial[i])] = "differs from " + serial[i]
		}
	}
	for kernel, fault := range faults {
		_, code, _ := strings.Cut(patched, "static void "+kernel+"(")
		code, _, _ = strings.Cut(code, "\nstatic void")
		caller := regexp.MustCompile(`CALLER\(\w+, ` + kernel + `,.*`).FindString(patched)
		t.Errorf("%s is UNSAFE, and %s:\n%s\n%s", kernel, fault, strings.Split(code, "\nCALLER")[0], caller)
	}
	if len(faults) == 0 && parallel.Code != 0 {
		t.Errorf("the patched program %s:\n%s", parallel.Ending(), parallel.Stderr)
	}
}

// checkRandomPrograms takes some seeds, of which the even ones give C and the odd ones C++.
func checkRandomPrograms(t *testing.T, first, count uint64, inputs int) {
	for seed := first; seed < first+count; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			checkRandomProgram(t, seed, fmt.Sprint("random", []string{".c", ".cpp"}[seed%2]), inputs)
		})
	}
}

func TestRandomLoopsHoldOnOtherInputs(t *testing.T) { checkRandomPrograms(t, 0, 2, 8) }
