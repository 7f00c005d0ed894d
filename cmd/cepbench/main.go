// Cepbench tells whether one Complex Event Processing engine can be swapped for
// another: same answers, and at what latency, rate, CPU and memory.
package main

import (
	"os"

	"cepbench/internal/cli"
)

func main() { os.Exit(cli.Process()) }
