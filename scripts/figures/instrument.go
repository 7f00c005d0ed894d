package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"cepbench/engines"
	"cepbench/internal/wire/listen"
)

// rounds is how often a latency is measured, in turn with what it is compared against. The median counts, because
// the time that an idle core takes to wake drifts from one second to the next.
const rounds = 3

// together is the scenario passthrough with the four events of an exchange in one message.
const together = "{name: together, source: exchanges, rules: {name: echo, from: e4, by: id}, rate: 1000, keep_engine: true}"

func floor(s *session) {
	var lag, cpu, latency, roundTrip, sparseLatency, sparseRoundTrip []float64
	sparse := s.file(together)
	short := []string{"--engine", engines.Passthrough, "--warmup", "500ms", "--duration", "4s"}
	for range rounds {
		step := s.okStep(append(short, "passthrough", "--rate", "1000")...)
		lag, cpu, latency = append(lag, value(step.SendLag.P50)), append(cpu, value(step.BenchCPUPercent)), append(latency, value(step.Latency.P50))
		roundTrip = append(roundTrip, s.vegetaOnEngine("-rate=1000").Latencies.Median/1000)
		sparseLatency = append(sparseLatency, value(s.okStep(append(short, sparse)...).Latency.P50))
		sparseRoundTrip = append(sparseRoundTrip, s.vegetaOnEngine("-rate=250").Latencies.Median/1000)
	}
	row("Send lag p50 at 1,000 events/s, against a `time.Sleep` pacer", "%.0f µs, %.0f µs", median(lag), sleepLag(), atMost(0.125))
	row("The bench's CPU meanwhile, against a spinning core", "%.0f%%, %.0f%%", median(cpu), 100, atMost(0.5))
	row("Floor latency p50, against vegeta's round trip to the same endpoint", "%.0f µs, %.0f µs", median(latency), median(roundTrip), atMost(1.5))
	row("The same with four events a message, and both at 250 messages/s", "%.0f µs, %.0f µs", median(sparseLatency), median(sparseRoundTrip), atMost(1.5))
}

// sleepLag is the median lateness, in microseconds, of a pacer that sleeps until each millisecond.
func sleepLag() float64 {
	lags, start := make([]float64, 3000), time.Now()
	for i := range lags {
		due := start.Add(time.Duration(i+1) * time.Millisecond)
		time.Sleep(time.Until(due))
		lags[i] = float64(time.Since(due)) / 1000
	}
	return median(lags)
}

func single(s *session) {
	theirs := s.vegetaOnEngine("-rate=0", "-max-workers=1").Throughput
	ours := s.calibrate("--batch", "1", "--rate", "8000", "--duration", "5s")
	row("`--batch 1`, verified, against vegeta on one connection", "%.0f/s, %.0f/s", value(ours.CeilingRate), theirs, atLeast(0.5))
}

func ceiling(s *session) {
	empty := must(listen.Start(listen.Options{}, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	})))
	var best float64
	for _, workers := range []string{"4", "16", "64"} {
		best = max(best, s.vegeta(empty.URL, "-rate=0", "-max-workers="+workers).Throughput)
	}
	empty.Close()
	ours := value(s.calibrate("--rate", "250000").CeilingRate)
	row("Ceiling, verified, against vegeta's best to an empty handler", "%.0f events/s, %.0f requests/s", ours, best, atLeast(20))
	java := value(s.calibrate("--engine", engines.KitPassthrough, "--rate", "250000").CeilingRate)
	row("Ceiling through the Java kit, against that", "%.0f/s, %.0f/s", java, ours, atLeast(0.4))
}

func memory(s *session) {
	step := func(duration string) float64 {
		return peakMemory(exec.Command("cepbench", "run", "exchange-2s", "--rate", "100000", "--warmup", "0s", "--duration", duration, "--db", s.newPath(".db")), 0)
	}
	short, long := step("3s"), step("30s")
	row("The bench's peak memory at 100,000 events/s, 30 s against 3 s", "%.1f MB, %.1f MB", long/1e6, short/1e6, atMost(1.5))
}

// peakMemory watches the bench's own process. The peak that the system keeps for a process that
// has ended would include its engine's.
func peakMemory(cmd *exec.Cmd, exitCode int) (peak float64) {
	cmd.Stderr = os.Stderr
	must(0, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if cmd.ProcessState.ExitCode() != exitCode {
				log.Panicf("%v ended with %v, and not with the code %d", cmd, err, exitCode)
			}
			return peak
		case <-time.After(20 * time.Millisecond):
			if m, err := (&process.Process{Pid: int32(cmd.Process.Pid)}).MemoryInfo(); err == nil {
				peak = max(peak, float64(m.RSS))
			}
		}
	}
}

func truth(s *session) {
	// An exchange comes every 25 ms, so even the longest delay has ended before the next.
	delays := []time.Duration{0, 200 * time.Microsecond, 2 * time.Millisecond, 20 * time.Millisecond}
	variants := fmt.Sprintf("throttled: {base: %s, settings: {rate: 20000}}\n", engines.Passthrough)
	args := []string{"run", s.file(together), "--rate", "160", "--warmup", "200ms", "--duration", "2s", "--repeat", fmt.Sprint(rounds)}
	for i, delay := range delays {
		variants += fmt.Sprintf("delay%d: {base: %s, settings: {delay: %v}}\n", i, engines.Passthrough, delay)
		args = append(args, "--engine", fmt.Sprint("delay", i))
	}
	file := s.file(variants)
	whole, inside := make([][]float64, len(delays)), make([][]float64, len(delays))
	for i, step := range s.run(append(args, "--engines", file)...).Steps {
		i %= len(delays)
		whole[i], inside[i] = append(whole[i], value(step.Latency.P50)), append(inside[i], value(step.EngineLatency.P50))
	}
	for i := 1; i < len(delays); i++ {
		micros := float64(delays[i].Microseconds())
		tolerance := near(max(0.1, 50/micros))
		row(fmt.Sprintf("A delay of %v, read as engine latency", delays[i]), "%.0f µs, %.0f µs", median(inside[i]), micros, tolerance)
		row(fmt.Sprintf("A delay of %v, read as added latency", delays[i]), "%.0f µs, %.0f µs", median(whole[i])-median(whole[0]), micros, tolerance)
	}
	found := s.run("capacity", "passthrough", "--engines", file, "--engine", "throttled", "--rate", "7000", "--warmup", "500ms", "--duration", "2s")
	row("The capacity of an engine throttled to a known rate", "%.0f/s, %.0f/s", value(found.Capacities[0].Rate), 20_000, near(0.1))
}
