// Package javapass is the pass-through engine on the Java kit. It does no
// matching, so its figures are the kit's own cost.
package javapass

import (
	"embed"

	"cepbench/engines/catalog"
	"cepbench/engines/kit"
)

//go:embed pom.xml src/main
var sources embed.FS

// Kind describes the engine.
func Kind() catalog.Kind {
	return kit.Kind(catalog.Kind{
		Name:    "java-passthrough",
		Summary: "no matching: shows what the Java kit itself costs",
		Licence: "part of cepbench",
	}, kit.Module{Dir: "javapass", Sources: sources, MainClass: "cepbench.javapass.PassThrough"})
}
