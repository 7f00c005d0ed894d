package engine

import "runtime/debug"

// Version is cepbench's own, and so that of the engines compiled into it: the
// module's version, which for a build from a checkout names the commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
