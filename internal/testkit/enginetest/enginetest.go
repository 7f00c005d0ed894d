// Package enginetest serves an engine to a test, over real sockets.
package enginetest

import (
	"context"
	"testing"

	"cepbench/cepws"
	"cepbench/cepws/server"
	"cepbench/internal/wire/listen"
)

// Serve hosts the engine on loopback until the test ends, and returns the URL of /cep.
func Serve(t testing.TB, factory cepws.Factory) string {
	t.Helper()
	service, err := server.New(factory, server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	server, err := listen.Start(listen.Options{}, service)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Close()
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = service.Close(ended) // some test engines hang on purpose
	})
	return server.URL + "/cep"
}
