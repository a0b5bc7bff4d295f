package version

import (
	"runtime/debug"
)

// release is set by the linker under make.
var release string

// Name is the release's or the module's version, which builds from a checkout may share.
func Name() string {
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
	return Name() + " build " + Checksum()
}
