// Package version names the build of cepbench.
package version

import "runtime/debug"

// String is cepbench's version, and so that of the engines compiled into it: the
// module's version, which for a build from a checkout names the commit.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
