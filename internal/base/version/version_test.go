package version

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionNamesTheCommitOnce(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ module, commit, want string }{
		{"v0.0.0-20260102030405-0123456789ab", commit, "v0.0.0-20260102030405-0123456789ab"},
		{"v1.2.0", commit, "v1.2.0 (0123456789ab)"},
		{"v1.2.0+dirty", commit, "v1.2.0+dirty (0123456789ab)"},
		{"(devel)", commit, "devel (0123456789ab)"},
		{"(devel)", "", "devel"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: []debug.BuildSetting{
			{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: c.commit},
		}}
		if got := of(info); got != c.want {
			t.Errorf("module version %s: got %q, want %q", c.module, got, c.want)
		}
	}
}
