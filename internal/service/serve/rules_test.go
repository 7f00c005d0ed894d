package serve_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/service/serve"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

const (
	pair = "{sequence: [a, b], by: id, within: 1h}"
	each = "{from: b, by: id}"
)

type versions = map[string]int64

func TestTheFolderIsFollowed(t *testing.T) {
	site := newSite(t, "kept.yaml", pair, "edited.yaml", pair)
	v := site.start()
	in := v.listen()
	v.send("a", "1")

	site.write("kept.yaml", "# Only the spelling is new.\nsequence: [a, b]\nby: id\nwithin: 60 min\n")
	site.write("edited.yaml", "sequence: [a, b]\nwithn: 1h\n")
	site.write("new.yaml", each)
	site.write(".new.yaml.swp", "\x00")
	v.untilRules(versions{"kept": 1, "edited": 1, "new": 1}, "edited.yaml:2")
	v.send("b", "1")
	in.want("edited/1", "kept/1", "new/1")

	v.send("a", "2")
	site.write("edited.yaml", strings.Replace(pair, "1h", "2h", 1))
	check(t, os.Remove(filepath.Join(site.rules, "new.yaml")))
	check(t, os.Rename(filepath.Join(site.rules, "kept.yaml"), filepath.Join(site.rules, "kept.yml")))
	v.untilRules(versions{"kept": 1, "edited": 2})
	v.send("b", "2")
	in.want("kept/2")

	site.write("moved.yaml", "{name: edited, sequenc: [a, b]}")
	check(t, os.Remove(filepath.Join(site.rules, "edited.yaml")))
	v.untilRules(versions{"kept": 1, "edited": 2}, "moved.yaml:1")
	site.write("moved.yaml", "{name: edited, sequence: [a, b], by: id, within: 2h}")
	v.untilRules(versions{"kept": 1, "edited": 2})

	site.write("a copy.yaml", "{name: kept, from: a}")
	site.write("old.epl", "select * from a")
	v.untilRules(versions{"kept": 1, "edited": 2}, `a rule called "kept" is also at`, `old.epl: the rule "old" has no translation`)

	check(t, os.RemoveAll(site.rules))
	v.untilRules(versions{"kept": 1, "edited": 2}, "the rules stay as they are")
	if log := v.log.String(); strings.Count(log, "withn") != 1 {
		t.Errorf("the bad edit should be logged once:\n%s", log)
	}
	check(t, v.signal(syscall.SIGTERM))
	site.start().untilRules(versions{"kept": 1, "edited": 2}, "the rules stay as they are")
}

func TestAFileThatLooksTheSameOrNeverRestsHidesNoChange(t *testing.T) {
	site := newSite(t, "r.yaml", "from: a")
	v := site.start()
	path, next := filepath.Join(site.rules, "r.yaml"), filepath.Join(site.rules, ".next")
	site.write(".next", "from: b")
	when := must[os.FileInfo](t)(os.Stat(path)).ModTime()
	check(t, os.Chtimes(next, when, when))
	check(t, os.Rename(next, path))
	v.untilRules(versions{"r": 2})

	site.write("r.yaml", "from: c")
	v.until("changed", func(s serve.Status) bool {
		site.write("restless.sql", time.Now().String())
		return s.Rules[0].Version == 3
	})
}

func TestRulesSurviveAKill(t *testing.T) {
	site := newSite(t, "broken.yaml", pair, "gone.yaml", pair, "edited.yaml", pair, "replaced.yaml", pair, "removed.yaml", pair)
	v := site.start()
	clitest.Run(t, site.args()...).Want(t, 2, "another service keeps its state")
	v.deploy("deployed", pair)
	v.deploy("deployed", each)
	v.deploy("replaced", each)
	_, err := v.Undeploy(t.Context(), "removed")
	check(t, err)
	_ = v.signal(syscall.SIGKILL)

	site.write("broken.yaml", "sequence: [")
	site.write("edited.yaml", each)
	check(t, os.Remove(filepath.Join(site.rules, "gone.yaml")))
	v = site.start()
	v.untilRules(versions{"broken": 1, "edited": 2, "replaced": 2, "deployed": 2}, "broken.yaml")
	in := v.listen()
	v.send("b", "1")
	v.send("a", "2")
	v.send("b", "2")
	in.want("broken/2", "deployed/1", "deployed/2", "edited/1", "edited/2", "replaced/1", "replaced/2")
	if version := v.deploy("gone", each).Version; version != 2 {
		t.Errorf("version %d", version)
	}
}

func TestTheStoredRulesOfFormat1Open(t *testing.T) {
	site := newSite(t)
	check(t, os.CopyFS(site.state, os.DirFS("testdata/format-1")))
	clitest.Run(t, site.args()...).Want(t, 2, `the rule "own" has no translation`, "start with --engine native")

	text := must[[]byte](t)(os.ReadFile(filepath.Join(site.state, "rules.json")))
	withoutOwn := strings.Replace(string(text), `"rule": {"types"`, `"was": {"types"`, 1)
	check(t, os.WriteFile(filepath.Join(site.state, "rules.json"), []byte(withoutOwn), 0o600))
	site.write("pair.yaml", pair)
	v := site.start()
	v.untilRules(versions{"pair": 3, "large": 7})
	in := v.listen()
	v.send("a", "1", cepws.Field{Name: "n", Value: "10"})
	v.send("b", "1")
	in.want("large/", "pair/1")
}

func TestAFirstStartNeedsSoundInput(t *testing.T) {
	site := newSite(t, "a.yaml", "{from: a, wher: n}", "b.yaml", "{within: 1s}")
	clitest.Run(t, site.args()...).Want(t, 2, "a.yaml:1", "b.yaml:1")
	site.write("a.yaml", each)
	site.write("b.yaml", each)
	site.write("c.epl", "select * from a")
	clitest.Run(t, site.args()...).Want(t, 2, `c.epl: the rule "c" has no translation`)
	clitest.Run(t, site.args("--engine", "nativ")...).Want(t, 2, "unknown engine")
	clitest.Run(t, site.args("--rules", filepath.Join(site.rules, "a.yaml"))...).Want(t, 2, "--rules takes a folder")
	clitest.Run(t, site.args("--listen", "0.0.0.0:0", "--retain-mib", "0", "--log-format", "xml")...).Want(t, 2, "needs a token", "--retain-mib", "--log-format")
}

func TestDeployRefuses(t *testing.T) {
	site := newSite(t, "secret.txt", "select 1")
	v := site.start()
	for want, r := range map[string]cepws.Rule{
		"cannot name a file":     {Name: "r", Language: "yaml", Text: "{from: a, text: {epl: " + filepath.Join(site.rules, "secret.txt") + "}}"},
		"takes one document":     {Name: "r", Language: "YAML", Text: "from: a\n---\nfrom: b"},
		"the file is empty":      {Name: "r", Language: "yaml"},
		"neutral language":       {Name: "r", Language: "neutral", Text: "from: a"},
		"written only in drl":    {Name: "r", Language: "drl", Text: "rule"},
		"a control character":    {Name: "r\n", Language: "yaml", Text: each},
		"limit of 256 bytes":     {Name: strings.Repeat("r", 257), Language: "yaml", Text: each},
		"text:1: unknown key \"": {Name: "r", Language: "yaml", Text: "{from: a, wher: n}"},
	} {
		if _, err := v.Deploy(t.Context(), r); !soap.Refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if info := must[contract.Info](t)(v.GetInfo(t.Context())); len(v.status().Rules) > 0 || strings.Join(info.Languages, " ") != "neutral yaml" {
		t.Errorf("%+v, %+v", info, v.status())
	}
}

func TestResetNeedsItsFlagAndKeepsTheFolder(t *testing.T) {
	site := newSite(t, "pair.yaml", pair)
	v := site.start()
	if err := v.Reset(t.Context()); !soap.Refused(err) {
		t.Fatal(err)
	}
	check(t, v.signal(syscall.SIGTERM))

	v = site.start("--allow-reset")
	clitest.Run(t, "check", v.URL).Want(t, 1, "stamps events with its own clock")
	v.listen()
	v.deploy("pair", each)
	v.deploy("other", each)
	v.send("a", "1")
	check(t, v.Reset(t.Context()))
	v.untilRules(versions{"pair": 1})
	if s := v.status(); s.Events.Total != 0 || len(s.Subscribers) > 0 {
		t.Errorf("%+v", s)
	}
	in := v.listen()
	v.send("b", "1")
	in.want()
}
