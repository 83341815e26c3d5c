// Package version says which build of Rootline this is.
package version

import "runtime/debug"

// version is set by the linker in a build by make.
var version string

// String returns the version of this build.
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}
