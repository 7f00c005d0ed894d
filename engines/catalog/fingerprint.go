package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cepbench/cepws/client"
)

// Fingerprint identifies the engine's build: the content of the files that its command names or,
// behind a URL, the name, version and settings that it reports. It builds nothing, and is ""
// for an engine that is not built or does not answer.
func (t *Target) Fingerprint(ctx context.Context) string {
	h := sha256.New()
	describe := t.describeFiles
	if t.Attached() {
		describe = t.describeService
	}
	if !t.Status().Ready || describe(ctx, h) != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", h.Sum(nil))
}

func (t *Target) describeService(ctx context.Context, w io.Writer) error {
	c, err := client.New(t.address, t.token)
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	info, err := c.GetInfo(ctx)
	fmt.Fprintf(w, "%q %q %q", info.Engine, info.Version, info.Settings)
	return err
}

func (t *Target) describeFiles(ctx context.Context, w io.Writer) error {
	command, err := t.Command(ctx, io.Discard)
	if err != nil {
		return err
	}
	paths := slices.Clone(command.Files)
	// An argument may be a whole shell line, a class path or a flag with a value.
	words := strings.FieldsFunc(strings.Join(command.Args, " "), func(r rune) bool { return strings.ContainsRune(" \t\n'\";&|=:", r) })
	for _, word := range slices.Concat(command.Args, words) {
		path := word
		if !filepath.IsAbs(word) {
			path = filepath.Join(command.Dir, word)
		}
		if isProgramOrScript(path) {
			paths = append(paths, path)
		} else if program, err := exec.LookPath(word); err == nil {
			paths = append(paths, program)
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if err := copyFiles(w, path); err != nil {
			return err
		}
	}
	return nil
}

// codeExtensions mark the files that are an engine's code without being executable. Other files
// that a command names may be its logs, which change with every start.
var codeExtensions = []string{".jar", ".class", ".dll", ".exe", ".wasm", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".sh", ".go", ".java", ".exs", ".jl", ".r"}

func isProgramOrScript(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(codeExtensions, strings.ToLower(filepath.Ext(path))))
}

// copyFiles writes a file, or every file below a folder.
func copyFiles(w io.Writer, root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	})
}
