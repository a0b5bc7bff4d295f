package conformancetest

import (
	"log"
	"os"
	"slices"

	"lathe/internal/tesseron/conformance/gohost"
	pt "lathe/internal/testutil/projecttest"
)

const asGoHost = "-as-go-host"

// GoHost returns the command that runs this test binary as the Go library's host program. Its
// TestMain must call BecomeGoHost. The flag -unix chooses a Unix socket.
func GoHost(flags ...string) []string {
	return append([]string{pt.Must(os.Executable()), asGoHost}, flags...)
}

// BecomeGoHost returns only if the process was not started by the command of GoHost.
func BecomeGoHost() {
	if slices.Contains(os.Args, asGoHost) {
		if err := gohost.Run(os.Getenv("TESSERON_FIXTURE"), slices.Contains(os.Args, "-unix")); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}
