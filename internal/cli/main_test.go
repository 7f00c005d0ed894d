package cli_test

import (
	"testing"

	"cepbench/internal/testkit/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }
