// Package flink runs Apache Flink behind the contract, and writes rules in Flink
// SQL. README.md says how the engine is driven.
package flink

import (
	"embed"

	"cepbench/engines/catalog"
	"cepbench/engines/kit"
	"cepbench/internal/lang/dialect"
)

//go:embed pom.xml src/main
var sources embed.FS

// Kind describes the engine.
func Kind() catalog.Kind {
	return kit.Kind(catalog.Kind{
		Name:    "flink",
		Summary: "Apache Flink 2.3.0, with rules in Flink SQL; embedded, or on your own cluster",
		Licence: "Apache-2.0",
		Dialect: &dialect.Dialect{Language: "sql", Supports: dialect.Core(), Translate: translate, Lateness: lateness},
	}, kit.Module{Dir: "flink", Sources: sources, MainClass: "cepbench.flink.FlinkEngine"})
}
