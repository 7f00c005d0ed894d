package cli_test

import (
	"bufio"
	"io"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/wire/contract"
)

// hosted returns a client of a built-in engine in a process of its own.
func hosted(t *testing.T) *client.Client {
	t.Helper()
	line, _ := bufio.NewReader(clitest.Start(t, clitest.Command(t, "host", engines.Default))).ReadString('\n')
	c, err := client.New(clitest.Listening(t, line), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func ruleCount(t *testing.T, c *client.Client) string {
	t.Helper()
	stats, err := c.GetStats(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	return cepws.Lookup(stats.Details, contract.DetailRules)
}

func deployOne(t *testing.T, in *catalog.Instance) {
	t.Helper()
	rules, err := rule.Parse("theirs.yaml", []byte("from: ask"))
	if err == nil {
		_, err = in.Deploy(t.Context(), cepws.Rule{Name: rules[0].Name, Language: in.Info.Languages[0], Text: rule.MarshalNeutral(rules[0])})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func occupy(t *testing.T, c *client.Client) {
	t.Helper()
	info, err := c.GetInfo(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	deployOne(t, &catalog.Instance{Client: c, Info: info})
}

const briefScenario = "source: exchanges\nrate: 200\nwarmup: 0s\nduration: 200ms\nlag_limit: 1m\ndrain: 1m\n"

func TestAnEngineInUseIsNotResetUnasked(t *testing.T) {
	c := hosted(t)
	inAskFolder(t, "brief.yaml", briefScenario, "night.yaml", "scenarios: brief.yaml\nengines: "+c.URL)
	finite := [][]string{
		{"apply", "rules.yaml", "events.csv", "--engine", c.URL},
		{"diff", "rules.yaml", "events.csv", "--engine", c.URL},
		{"run", "brief.yaml", "--engine", c.URL},
		{"run", "brief.yaml", "--reference", c.URL},
		{"batch", "night.yaml"},
	}
	occupy(t, c)
	for _, args := range append(finite, []string{"check", c.URL}, []string{"capacity", "brief.yaml", "--warmup", "3m", "--engine", c.URL}, []string{"serve", "--engine", c.URL}) {
		clitest.Run(t, args...).Want(t, 2, "it is in use", "--reset")
		if ruleCount(t, c) != "1" {
			t.Fatalf("%v deleted the rule", args)
		}
	}
	for _, args := range finite {
		occupy(t, c)
		clitest.Run(t, append(args, "--reset")...).Want(t, 0)
		if out, err := clitest.Command(t, args...).CombinedOutput(); err != nil {
			t.Errorf("%v, in the next process: %v\n%s", args, err, out)
		}
	}
}

func TestAKilledRunLeavesItsEngineInUse(t *testing.T) {
	c := hosted(t)
	inFolderWith(t, "brief.yaml", briefScenario)
	run := clitest.Command(t, "run", "brief.yaml", "--duration", "10m", "--engine", c.URL)
	clitest.Start(t, run)
	for ruleCount(t, c) == "0" {
		time.Sleep(20 * time.Millisecond)
	}
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	clitest.Run(t, "run", "brief.yaml", "--engine", c.URL).Want(t, 2, "killed", "--reset")
}

// serve attaches again to an engine that it has given up on, and may stop the old instance later.
func TestLeavingLateSparesTheNextInstance(t *testing.T) {
	c := hosted(t)
	target, err := catalog.New(nil).Find(c.URL)
	if err != nil {
		t.Fatal(err)
	}
	var instances []*catalog.Instance
	for range 2 {
		in, err := target.Start(t.Context(), io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		deployOne(t, in)
		instances = append(instances, in)
	}
	for i, want := range []string{"1", "0"} {
		instances[i].Stop()
		if got := ruleCount(t, c); got != want {
			t.Errorf("after stop %d the engine has %s rules, want %s", i+1, got, want)
		}
	}
}

func TestHostAnswersOnlyTheAllowedClients(t *testing.T) {
	t.Setenv(contract.EnvAllowClients, "127.0.0.2")
	if _, err := hosted(t).GetInfo(t.Context()); err == nil {
		t.Error("another address got an answer")
	}
	t.Setenv(contract.EnvAllowClients, "::1, 127.0.0.1")
	if _, err := hosted(t).GetInfo(t.Context()); err != nil {
		t.Error(err)
	}
	t.Setenv(contract.EnvAllowClients, "lab")
	clitest.Run(t, "host", engines.Default).Want(t, 2, "not an IP address")
}
