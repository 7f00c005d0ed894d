// Package version names the build of cepbench.
package version

import (
	"runtime/debug"
	"strings"
)

// packaged is the version that scripts/package sets through the linker.
var packaged string

// String is cepbench's version, and so that of the engines compiled into it. It names the
// commit, and is "devel" if the build recorded none, as with `go run` or -buildvcs=false.
func String() string {
	if packaged != "" {
		return packaged
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	return of(info)
}

func of(info *debug.BuildInfo) string {
	version := info.Main.Version
	if version == "" || version == "(devel)" {
		version = "devel"
	}
	for _, s := range info.Settings {
		// The version of an untagged commit names it already. That of a tag does not.
		if commit := s.Value[:min(len(s.Value), 12)]; s.Key == "vcs.revision" && !strings.Contains(version, commit) {
			version += " (" + commit + ")"
		}
	}
	return version
}
