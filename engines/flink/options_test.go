package flink

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/internal/lang/rule"
)

func TestBadSettings(t *testing.T) {
	for message, settings := range map[string]map[string]string{
		"parallelism is 0":                               {"parallelism": "0"},
		"must be key=value pairs":                        {"options": "a=b;c"},
		"did you mean execution.checkpointing.interval?": {"options": "execution.checkpointing.intervall=1s"},
		`pipeline.object-reuse cannot be "maybe"`:        {"options.pipeline.object-reuse": "maybe"},
		"org.apache.flink:flink-statebackend-rocksdb":    {"options.state.backend.type": "rocksdb"},
		"must be the host:port of":                       {"cluster": "no port"},
	} {
		in, err := target(t, settings).Start(context.Background(), io.Discard)
		if err == nil {
			in.Stop()
		}
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v: got %v, want %q", settings, err, message)
		}
	}
}

func TestRocksDBAndSecrets(t *testing.T) {
	files := t.TempDir()
	rocks := target(t, map[string]string{
		"options":                                  "state.backend.type=rocksdb;s3.secret-key=hunter2",
		"options.state.backend.rocksdb.localdir":   files,
		"options.security.ssl.keystore-password":   "a;hunter2",
		"options.pipeline.global-job-parameters.a": "1",
	})
	rocks.Kind = rocks.Kind.WithJars(catalog.Jars{
		Version: rocks.Kind.Jars.Version, Artifacts: []catalog.Artifact{{Group: "org.apache.flink", Name: "flink-statebackend-rocksdb"}},
	})
	in, err := rocks.Start(t.Context(), t.Output())
	must(t, err)
	defer in.Stop()
	if strings.Contains(fmt.Sprint(in.Info, in.Log()), "hunter2") || cepws.Lookup(in.Info.Settings, "s3.secret-key") != "******" {
		t.Errorf("got %+v", in.Info)
	}
	sessionOn(t, in).play([]*rule.Rule{
		parse(t, "from: a\nby: id\nfields: {x: float}\nwindow: {sliding: 5ms}\nemit: {total: sum(x)}"),
	}, sampleEvents(200), 50)
	if databases, _ := filepath.Glob(filepath.Join(files, "*", "db", "CURRENT")); len(databases) == 0 {
		t.Error("RocksDB holds no state")
	}
}
