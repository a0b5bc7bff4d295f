// Package version tells one build of lathe from another.
package version

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

// Checksum identifies the running executable. It is empty if that cannot be read.
var Checksum = sync.OnceValue(func() string {
	// Unlike the executable's path, this still leads to it after an upgrade.
	executable, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable() // If it fails, so does opening.
		if executable, err = os.Open(path); err != nil {
			return ""
		}
	}
	defer executable.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, executable); err != nil {
		return ""
	}
	return fmt.Sprintf("%08x", sum.Sum32())
})
