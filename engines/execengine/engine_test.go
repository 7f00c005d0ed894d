//go:build unix

package execengine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
)

const done = `echo '{"done":true}'; `

// deployed answers info and deploy.
const deployed = "read -r _; " + done + "read -r _; " + done

var longTimeouts = timeouts{hint: time.Hour, start: time.Hour, exit: time.Minute}

// logFile returns a log for the program, and a way to read it.
func logFile(t *testing.T) (*os.File, func() string) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f, func() string {
		text, _ := os.ReadFile(f.Name())
		return string(text)
	}
}

func TestRequests(t *testing.T) {
	log, logged := logFile(t)
	e, err := factory(`while read -r line; do printf '%s\n' "$line" >&2; `+done+`done`, log, longTimeouts)(nil)
	if err != nil {
		t.Fatal(err)
	}
	fields := []cepws.Field{{Name: "a", Value: "1"}, {Name: "a", Value: "2"}, {Name: "b"}, {Name: "b", Value: "3"}}
	err = errors.Join(
		e.Deploy(cepws.Rule{Name: "r", Language: "neutral", Types: []cepws.EventType{{Name: "e", Fields: []cepws.FieldDecl{{Name: "a", Type: cepws.Int}}}}}),
		e.Process(cepws.Batch{CompleteThrough: cepws.NoTime}),
		e.Process(cepws.Batch{Events: []cepws.Event{{Type: "e", Seq: 1, Fields: fields}, {Type: "e", ID: "x\ny", Seq: 2}}}),
		e.Undeploy("r"), e.Close())
	want := `{"op":"info"}
{"op":"deploy","name":"r","language":"neutral","text":"","types":{"e":{"a":"int"}},"outputs":[]}
{"op":"events","events":[],"complete_through":-1}
{"op":"events","events":[{"type":"e","id":null,"time":0,"seq":1,"fields":{"a":"1"}},{"type":"e","id":"x\ny","time":0,"seq":2,"fields":{}}],"complete_through":0}
{"op":"undeploy","name":"r"}
`
	if err != nil || logged() != want {
		t.Errorf("%v; the program read\n%s", err, logged())
	}
	if info := e.Info(); info.Name != "exec" || !reflect.DeepEqual(info.Languages, []string{"neutral"}) {
		t.Errorf("defaults: %+v", info)
	}
}

// answering runs one batch through a program that does script on getting it.
func answering(t *testing.T, script string) (results []cepws.Result, err error) {
	t.Helper()
	e, err := factory(deployed+"read -r _; "+script, io.Discard, longTimeouts)(func(r cepws.Result) { results = append(results, r) })
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err := e.Deploy(cepws.Rule{Name: "r"}); err != nil {
		t.Fatal(err)
	}
	err = e.Process(cepws.Batch{})
	return results, err
}

func TestResults(t *testing.T) {
	got, err := answering(t, `printf '\357\273\277{"rule":"r"}\r\n\n'
		echo '{"rule":"r","time":0,"key":7,"events":[2,1],"fields":{"z":false,"n":null,"i":9007199254740993,"s":"é"}}'; `+done)
	want := []cepws.Result{{Rule: "r", Time: cepws.NoTime}, {Rule: "r", Key: "7", Events: []int64{2, 1}, Fields: []cepws.Field{
		{Name: "i", Value: "9007199254740993"}, {Name: "s", Value: "é"}, {Name: "z", Value: "false"},
	}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBreachesTeach(t *testing.T) {
	for script, want := range map[string]string{
		`echo 'got 3 events'`:                      "`got 3 events`: stdout is for one JSON object a line; write anything else to stderr",
		`echo '{'`:                                 "one JSON object a line",
		`echo '{"key":"a"}'`:                       `names its "rule"`,
		`echo '{"rule":"r","done":true}'`:          "either a result",
		`echo '{"rule":"other"}'`:                  `no rule is called "other"`,
		`echo '{"rule":"r","feilds":{}}'`:          `unknown field "feilds"; a result has`,
		`echo '{"rule":"r","time":"noon"}'`:        "time cannot be a JSON string",
		`echo '{"rule":"r","fields":{"a":[1]}}'`:   "a string, a number, a boolean or null",
		`echo '{"rule":"r","fields":{"":1}}'`:      "name is empty",
		`head -c 17000000 /dev/zero | tr '\0' 'x'`: "limit of 16 MiB",
		`exit 3`:             `before it had answered "events", the program ended (exit status 3)`,
		`sleep 600 & exit 4`: "exit status 4",
	} {
		_, err := answering(t, script)
		if !errors.Is(err, cepws.ErrBroken) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "docs/adding-an-engine.md") {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}

func TestRefusalIsNoBreach(t *testing.T) {
	e, err := factory("read -r _; "+done+`read -r _; echo '{"error":"no windows"}'; read -r _; `+done, io.Discard, longTimeouts)(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err := e.Deploy(cepws.Rule{Name: "r"}); err == nil || err.Error() != "no windows" || errors.Is(err, cepws.ErrBroken) {
		t.Errorf("got %v", err)
	}
	if err := e.Deploy(cepws.Rule{Name: "r"}); err != nil {
		t.Error(err)
	}
}

func TestSilentAtStart(t *testing.T) {
	_, err := factory("sleep 600", io.Discard, timeouts{hint: time.Hour, start: 50 * time.Millisecond, exit: time.Minute})(nil)
	if err == nil || !strings.Contains(err.Error(), "flush stdout") {
		t.Errorf("got %v", err)
	}
}

func TestCloseStopsChildren(t *testing.T) {
	// The pipe ends only when the last process that inherited it has.
	output, log, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	limits := timeouts{hint: time.Hour, start: time.Hour, exit: 50 * time.Millisecond}
	e, err := factory("trap '' TERM; sleep 600 & read -r _; "+done+"wait", log, limits)(nil)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(e.Close(), log.Close(), output.SetReadDeadline(time.Now().Add(time.Minute)))
	text, readErr := io.ReadAll(output)
	if err != nil || readErr != nil || !strings.Contains(string(text), "did not exit at the end of its input") {
		t.Errorf("%v, %v: %s", err, readErr, text)
	}
}
