package catalog

import (
	"archive/zip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
)

// vary applies a definition's changes to t. It copies what it changes, because t
// shares that with its base.
func vary(t *Target, m yamlfile.Map) {
	for _, entry := range m.Get("env").Entries() {
		t.Env = append(slices.Clip(t.Env), entry.Key+"="+entry.Value.Text())
	}
	if m.Get("base") == nil {
		return
	}
	varySettings(t, m.Get("settings"))
	if t.Kind.WithJars == nil {
		for _, key := range []string{"version", "dependencies", "jvm_flags"} {
			if m.Get(key) != nil {
				m.Get(key).Errorf("%s is no engine that cepbench builds for the JVM", t.Name)
			}
		}
		return
	}
	t.Options.JVMFlags = slices.Concat(t.Options.JVMFlags, words(m.Get("jvm_flags")))
	t.Kind = t.Kind.WithJars(varyJars(t.Kind.Jars, m))
}

func varySettings(t *Target, n *yamlfile.Node) {
	known := true
	for _, entry := range n.Entries() {
		setting, err := t.Kind.Setting(entry.Key)
		switch {
		case err != nil:
			entry.Value.Errorf("%v", err)
			known = false
		case setting.Map:
			setEntries(&t.Options, entry.Key, entry.Value)
		default:
			t.Options.Set(entry.Key, entry.Value.Text())
		}
	}
	if n != nil && known && t.Kind.Factory != nil {
		if _, err := t.Kind.Factory(t.Options.Settings); err != nil {
			n.Errorf("%v", err)
		}
	}
}

// setEntries joins the keys of nested mappings with dots, and the items of a list with
// semicolons, so that a part of an engine's own YAML configuration can be pasted in.
func setEntries(o *Options, name string, n *yamlfile.Node) {
	if !n.IsMap() {
		o.Set(name, strings.Join(n.Texts(), ";"))
		return
	}
	for _, entry := range n.Entries() {
		setEntries(o, name+"."+entry.Key, entry.Value)
	}
}

// These characters are safe in a POM and as an argument of mvn.
const mavenWord = `(\w[\w.+-]*)`

var (
	mavenVersion    = regexp.MustCompile(`^` + mavenWord + `$`)
	mavenCoordinate = regexp.MustCompile(`^` + mavenWord + `:` + mavenWord + `(?::` + mavenWord + `)?$`)
)

func varyJars(jars Jars, m yamlfile.Map) Jars {
	if n := m.Get("version"); n != nil {
		switch {
		case jars.Version == "":
			n.Errorf("this engine is part of cepbench, and has no other version")
		case !mavenVersion.MatchString(n.Text()):
			n.Errorf("%q is not a version, such as %s", n.Text(), jars.Version)
		}
		jars.Version = n.Text()
	}
	for _, n := range m.Get("dependencies").List() {
		parts := mavenCoordinate.FindStringSubmatch(n.Text())
		switch {
		case strings.EqualFold(filepath.Ext(n.Text()), ".jar"):
			jars.Files = append(slices.Clip(jars.Files), jarFile(n))
		case parts == nil || parts[3] == "" && jars.Version == "":
			n.Errorf("%q is neither GROUP:ARTIFACT:VERSION nor the path of a .jar file", n.Text())
		default:
			others := slices.DeleteFunc(slices.Clone(jars.Artifacts), func(a Artifact) bool {
				return a.Group == parts[1] && a.Name == parts[2]
			})
			jars.Artifacts = append(others, Artifact{parts[1], parts[2], parts[3]})
		}
	}
	return jars
}

// jarFile checks the file, because a JVM ignores a jar that it cannot read.
func jarFile(n *yamlfile.Node) string {
	path := n.Text()
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(n.File().Name), path)
	}
	jar, err := zip.OpenReader(path)
	if err != nil {
		n.Errorf("%s cannot be read as a jar: %v", n.Text(), err)
		return path
	}
	_ = jar.Close() // it was only read
	return path
}
