package toolchain

import (
	"fmt"

	"lathe/internal/base/proc"
)

// maxRaceMegabytes ends a sanitized run before its shadow memory fills the machine.
const maxRaceMegabytes = 4096

// WithRaceCheck returns the environment of a program that clang built with ThreadSanitizer.
// Each process writes its reports to log, followed by a dot and its id.
func WithRaceCheck(env proc.Env, clang Clang, archer, log string) proc.Env {
	options := fmt.Sprintf("ignore_noninstrumented_modules=1 exitcode=0 report_thread_leaks=0 log_path=%s hard_rss_limit_mb=%d", log, maxRaceMegabytes)
	// A distribution's sanitizer may look only for a symbolizer that was not installed with it.
	for _, name := range []string{fmt.Sprint("llvm-symbolizer-", clang.Major), "llvm-symbolizer", "addr2line"} {
		if path, err := env.LookPath(name); err == nil {
			options += fmt.Sprintf(" external_symbolizer_path=%q", path)
			break
		}
	}
	return env.With("OMP_TOOL_LIBRARIES", archer).With("TSAN_OPTIONS", options)
}
