package vagrant

import (
	"os/exec"
	"strings"
	"testing"

	"cepbench/internal/testkit/testenv"
)

func TestVagrantTakesTheVagrantfile(t *testing.T) {
	t.Parallel()
	program := testenv.Tool(t, "vagrant")
	c := Defaults()
	c.Dir, c.Engines = t.TempDir(), []string{"native", "Native", "it's #{raise} \\"}
	c.Box = "file:///boxes/it's #{raise} \"é\"\n\\"
	if err := c.write(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "validate", "--ignore-provider")
	cmd.Dir, cmd.Env = c.Dir, []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "VAGRANT_CHECKPOINT_DISABLE=1"}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "validated successfully") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestRubyReadsTextAsText(t *testing.T) {
	t.Parallel()
	const text = "it's #{raise} \"é\" \\' \\n\n\\"
	ruby := exec.Command(testenv.Tool(t, "ruby"))
	ruby.Stdin = strings.NewReader("# encoding: utf-8\nprint " + rubyString(text))
	if out, err := ruby.CombinedOutput(); err != nil || string(out) != text {
		t.Errorf("%q, %v", out, err)
	}
}

func TestNetworksAndSizes(t *testing.T) {
	for text, valid := range map[string]bool{
		"192.168.56.0/24": true, "192.168.63.0": true,
		"192.168.55.0/24": false, "192.168.64.0/24": false, "192.168.56.0/21": false, "192.168.56.7": false, "::": false, "": false,
	} {
		if _, err := ParseNetwork(text); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
	for text, want := range map[string]int{"4096": 4096, "4GB": 4096, "1.5 gib": 1536, "512M": 512, "4": 0, "4.096": 0, "4,096": 0, "much": 0} {
		if got, err := ParseMemory(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
}
