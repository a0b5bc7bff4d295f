package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workspace/toolchain"
)

const (
	trialC      = "#include <stdio.h>\nint main(void) { return puts(\"\") < 0; }\n"
	trialCXX    = "#include <new>\nint main() { delete new (std::nothrow) int; }\n"
	trialOpenMP = `#include <omp.h>
#include <stdio.h>
int main(void) {
  int threads = 0;
  omp_set_dynamic(0);
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads++;
  printf("%d\n", threads);
}
`
	// Only its first loop is parallel.
	trialLoops = `int a[64];
int main(void) {
  for (int i = 0; i < 64; i++) a[i] = i;
  for (int i = 1; i < 64; i++) a[i] += a[i - 1];
  return a[0];
}
`
)

// buildAndRun compiles a program and runs it.
func (e *examination) buildAndRun(source, compiler string, flags ...string) (output, fault string) {
	if _, fault = e.try(source, compiler, append(flags, "-", "-o", "trial")...); fault != "" {
		return "", fault
	}
	return e.try("", "./trial")
}

func (e *examination) checkClang() (toolchain.Clang, bool) {
	const name = "clang"
	clang, err := toolchain.FindClang(e.ctx, e.Env, "")
	if err != nil {
		return clang, e.note(name, Broken, strings.TrimSuffix(err.Error(), ". "+toolchain.InstallAdvice), e.install(needClang, defaultClang))
	}
	_, fault := e.buildAndRun(trialC, clang.CC, "-x", "c")
	if fault == "" {
		_, fault = e.buildAndRun(trialCXX, clang.CXX, "-x", "c++")
	}
	if fault != "" {
		return clang, e.note(name, Broken, fault, e.install(needLibraries, clang.Major))
	}
	return clang, e.note(name, Works, fmt.Sprintf("version %d at %s builds C and C++", clang.Major, clang.CC), "")
}

func (e *examination) checkOpenMP(clang toolchain.Clang) {
	const name = "OpenMP"
	switch threads, fault := e.buildAndRun(trialOpenMP, clang.CC, "-fopenmp", "-x", "c"); {
	case fault != "":
		e.note(name, Broken, fault, e.install(needOpenMP, clang.Major))
	case threads != "2":
		e.note(name, Broken, "a region that asked for 2 threads got "+threads, "unset OMP_THREAD_LIMIT OMP_MAX_ACTIVE_LEVELS")
	default:
		e.note(name, Works, "a parallel region runs on 2 threads", "")
	}
}

// checkProfiling does lathe's main job in small, which takes bash, the compiler wrapper and the runtime.
func (e *examination) checkProfiling(clang toolchain.Clang) {
	const name = "profiling"
	if _, err := e.Env.LookPath("bash"); err != nil {
		e.note(name, Broken, "bash, which runs the builds, is not on PATH", e.install(needBash, clang.Major))
	} else if err := e.profile(); err != nil {
		e.note(name, Broken, err.Error(), e.install(needClang, defaultClang))
	} else {
		e.note(name, Works, "a trial program's loops get the right verdicts", "")
	}
}

func (e *examination) profile() error {
	if err := os.WriteFile(filepath.Join(e.scratch, "loops.c"), []byte(trialLoops), 0o600); err != nil {
		return err
	}
	p, err := setup.Setup(e.ctx, setup.Request{Env: e.Env, Dir: e.scratch, Target: "loops.c"})
	if err != nil {
		return err
	}
	gathered, err := pipeline.Gather(e.ctx, p, pipeline.Options{Config: setup.ProfileConfig, Timeout: trialTimeout})
	if err != nil {
		return err
	}
	if loops := gathered.Analysis.Loops; len(loops) != 2 || loops[0].Pragma == nil || loops[1].Pragma != nil {
		return fmt.Errorf("a trial program's loops got the wrong verdicts with %s", gathered.Analysis.Compiler)
	}
	return nil
}

func (e *examination) checkCargo() {
	const name = "cargo"
	mend := e.install(needCargo, 0)
	if _, err := e.Env.LookPath("rustup"); err == nil {
		mend = "rustup default stable"
	}
	if _, err := e.Env.LookPath("cargo"); err != nil {
		e.note(name, Absent, "not on PATH; only Rust projects need it", mend)
		return
	}
	// A check must not download a toolchain.
	offline := *e
	offline.Env = e.Env.With("RUSTUP_AUTO_INSTALL", "0")
	const manifest = "[package]\nname = \"trial\"\nversion = \"0.0.0\"\nedition = \"2018\"\n[[bin]]\nname = \"trial\"\npath = \"main.rs\"\n[workspace]\n"
	for file, content := range map[string]string{"Cargo.toml": manifest, "main.rs": "fn main() {}\n"} {
		_ = os.WriteFile(filepath.Join(e.scratch, file), []byte(content), 0o600) // cargo would say that it is missing.
	}
	version, fault := offline.try("", "cargo", "--version")
	if fault == "" {
		_, fault = offline.try("", "cargo", "build", "--offline", "--quiet", "--target-dir", "target")
	}
	if fault != "" {
		e.note(name, Broken, fault, mend)
	} else {
		e.note(name, Works, version+" builds a crate", "")
	}
}
