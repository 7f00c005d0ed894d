package flink

import (
	"testing"

	"cepbench/engines/catalog"
	"cepbench/internal/testkit/kittest"
)

func TestExperts(t *testing.T) {
	kittest.CheckExperts(t, kittest.Start(t, Kind(), catalog.Options{JVMFlags: quickJVM}), Kind())
}

func BenchmarkExperts(b *testing.B) { kittest.BenchmarkExperts(b, Kind()) }
