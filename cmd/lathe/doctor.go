package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"lathe/internal/frontend/doctor"
)

func doctorCommand() *cobra.Command {
	q := newQuestion(&cobra.Command{
		Use:     "doctor",
		Short:   "Try clang, OpenMP, cargo, the daemon and the agents' entries, and say what mends a fault",
		Example: "  lathe doctor\n  lathe doctor --json",
		Args:    cobra.NoArgs,
	})
	command := q.finish(func(c caller, _ []string) error {
		out, healthy := printer(q.Command, q.OutOrStdout(), c.env), true
		var findings []doctor.Finding
		err := doctor.Run(q.Context(), doctor.Options{Env: c.env, Dir: c.dir, DaemonPort: c.port}, func(f doctor.Finding) {
			if findings, healthy = append(findings, f), healthy && f.State != doctor.Broken; !q.asJSON {
				out.Finding(f)
			}
		})
		if err == nil && q.asJSON {
			err = json.NewEncoder(q.OutOrStdout()).Encode(object{"healthy": healthy, "checks": findings})
		}
		if err == nil && !healthy {
			return exitStatus(exitFailure)
		}
		return err
	})
	command.Flag("json").Usage = "print the findings as JSON"
	return command
}
