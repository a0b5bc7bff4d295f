package rpc

import (
	"runtime/debug"

	"lathe/internal/base/version"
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
func Build() string {
	return Version() + " build " + version.Checksum()
}
