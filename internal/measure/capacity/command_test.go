package capacity_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/engines/native"
	"cepbench/evaluator/record"
	"cepbench/internal/cli"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func throttled(t *testing.T) []string {
	dir := t.TempDir()
	engines := filepath.Join(dir, "engines.yaml")
	if err := os.WriteFile(engines, []byte("slow: {base: passthrough, settings: {rate: 400}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--engines", engines, "--engine", "slow", "--rate", "200", "--warmup", "0s", "--duration", "400ms", "--json", "--db", filepath.Join(dir, "runs.db")}
}

// How near a search comes to the limit depends on the machine, and is for scripts/bench. That it
// never reports more than a confirming step delivered does not.
func TestCapacityIsWhatAConfirmingStepDelivered(t *testing.T) {
	t.Parallel()
	out := clitest.Run(t, append([]string{"capacity", "passthrough", "--p99", "200ms", "--confirm", "1s"}, throttled(t)...)...)
	var run record.Run
	if err := json.Unmarshal([]byte(out.Stdout), &run); err != nil {
		t.Fatal(err, out)
	}
	c, last := run.Capacities[0], run.Steps[len(run.Steps)-1]
	if !slices.ContainsFunc(run.Steps, func(s *record.Step) bool { return *s.AchievedRate < 0.98*s.OfferedRate }) || c.Reason == "" {
		t.Errorf("the search never met a limit: %+v", c)
	}
	if c.Rate == nil {
		out.Want(t, map[bool]int{true: 4, false: 1}[c.LimitedBy == record.LimitBench])
	} else if *c.Rate > 420 || *c.Rate != *last.AchievedRate || last.Conditions["trial"] != "confirm" || last.DurationSeconds != 1 || last.Verdict != record.OK {
		t.Errorf("capacity %v, after %+v", *c.Rate, last)
	}
}

func TestCalibratePrintsFloorAndCeiling(t *testing.T) {
	t.Parallel()
	// The floor's 1,000 events/s overload this engine, and a floor that is not ok is no floor.
	out := clitest.Run(t, append([]string{"calibrate"}, throttled(t)...)...)
	var got map[string]any
	if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil {
		t.Fatal(err, out)
	}
	for _, key := range []string{"ceiling_rate", "floor_latency_us", "send_lag_us"} {
		if _, ok := got[key]; !ok {
			t.Errorf("%s is missing from %s", key, out.Stdout)
		}
	}
	if ceiling, _ := got["ceiling_rate"].(float64); ceiling > 420 || got["floor_latency_us"] != nil || out.Code == 0 {
		t.Error(out.Stdout)
	}
}

func TestAWrongEngineHasNoCapacity(t *testing.T) {
	t.Parallel()
	factory, _ := native.Kind().Factory(nil)
	mute := enginetest.Serve(t, func(func(cepws.Result)) (cepws.Engine, error) { return factory(func(cepws.Result) {}) })
	clitest.Run(t, "capacity", "passthrough", "--engine", mute, "--warmup", "0s", "--duration", "200ms", "--json", "--db", filepath.Join(t.TempDir(), "db")).
		Want(t, 1, `"rate": null`, `"limited_by": "wrong"`)
}

func TestAStepThatIsNotSteadyHasNoCapacity(t *testing.T) {
	t.Parallel()
	scenario := filepath.Join(t.TempDir(), "unprimed.yaml")
	if err := os.WriteFile(scenario, []byte("{rules: exchange, rate: 400, prime: 0s}"), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.Run(t, "capacity", scenario, "--db", filepath.Join(t.TempDir(), "db")).Want(t, 2, "--warmup 3m0s")
}

// interrupter ends a command once it has written a text.
type interrupter struct {
	strings.Builder
	at     string
	cancel context.CancelFunc
}

func (i *interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), i.at) {
		i.cancel()
	}
	return i.Builder.Write(p)
}

func TestAnInterruptedSearchGivesItsBracketAndWhyATrialFailed(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	stderr := &interrupter{at: "not held", cancel: cancel}
	code := cli.Main(ctx, append([]string{"capacity", "passthrough", "--p99", "1ns"}, throttled(t)...), nil, &stdout, stderr)
	var run record.Run
	if err := json.Unmarshal([]byte(stdout.String()), &run); err != nil || code != 130 || len(run.Capacities) != 1 {
		t.Fatal(err, code, &stdout, stderr)
	}
	c := run.Capacities[0]
	if c.LimitedBy != record.LimitInterrupted || c.Rate != nil || *c.NotHeld != 200 || !strings.Contains(c.Reason, "below 200 events/s") || run.Steps[0].NotHeld == "" {
		t.Errorf("%+v, after %+v", c, run.Steps[0])
	}
}
