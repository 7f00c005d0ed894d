package cli_test

import (
	"testing"

	"cepbench/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }
