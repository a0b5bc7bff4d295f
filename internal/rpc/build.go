package rpc

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime/debug"
	"sync"
)

// release is set by the linker under make.
var release string

// Version is the release's or the module's version, which builds from a checkout may share.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Build tells any two executables apart, so that a forwarder uses a daemon only if it runs the same code.
var Build = sync.OnceValue(func() string {
	// Unlike the executable's path, this still leads to it after an upgrade.
	executable, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable() // If it fails, so does opening.
		if executable, err = os.Open(path); err != nil {
			return Version()
		}
	}
	defer executable.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, executable); err != nil {
		return Version()
	}
	return fmt.Sprintf("%s build %08x", Version(), sum.Sum32())
})
