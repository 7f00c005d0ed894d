package catalog

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyANamedTokenGoesToAnotherHostInClearText(t *testing.T) {
	t.Setenv("CEPBENCH_TOKEN", "home")
	t.Setenv("LAB_TOKEN", "lab")
	path := filepath.Join(t.TempDir(), "engines.yaml")
	text := "plain: {url: 'http://engine.example'}\nnamed: {url: 'http://engine.example', token_env: LAB_TOKEN}\nnear: {url: 'http://127.0.0.1:1'}"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := New(nil)
	if err := c.AddFile(path); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"plain": "", "named": "lab", "near": "home", "http://engine.example": ""} {
		if target, err := c.Find(name); err != nil || target.token != want {
			t.Errorf("%s: %+v, %v; want the token %q", name, target, err, want)
		}
	}
}
