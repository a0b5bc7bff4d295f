// Package conformancetest runs the Tesseron conformance scenarios from a Go test.
package conformancetest

import (
	"os"
	"testing"

	"lathe/internal/tesseron/conformance"
	pt "lathe/internal/testutil/projecttest"
)

// Run tests a host program with the built-in scenarios, and with upstream's fixtures if TESSERON_FIXTURES names
// their folder, as parallel subtests that end before it returns. The program inherits the environment, apart from HOME.
func Run(t *testing.T, command ...string) {
	t.Run("scenarios", func(t *testing.T) { Play(t, pt.Must(conformance.BuiltIn()), command...) })
	if dir := os.Getenv("TESSERON_FIXTURES"); dir != "" {
		t.Run("fixtures", func(t *testing.T) { Play(t, pt.Must(conformance.Load(dir)), command...) })
	}
}

// Play starts a parallel subtest for each scenario.
func Play(t *testing.T, scenarios []conformance.Scenario, command ...string) {
	for _, scenario := range scenarios {
		t.Run(scenario.ID, func(t *testing.T) {
			t.Parallel()
			if transcript, err := scenario.Run(t.Context(), command, append(os.Environ(), "GORACE=atexit_sleep_ms=0")); err != nil {
				t.Errorf("%s: %v\n%s", scenario.Title, err, transcript)
			}
		})
	}
}
