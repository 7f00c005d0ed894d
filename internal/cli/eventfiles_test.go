package cli_test

import (
	"bytes"
	"compress/gzip"
	"regexp"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/resultfile"
	"cepbench/internal/measure/scenario"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/verify/replay"
)

func hourly(eventType string) string {
	return "{name: r, from: " + eventType + ", window: {tumbling: 1h}, emit: {n: count()}}"
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	w.Close()
	return b.String()
}

// On 6 May 2024, UTC.
const (
	twoAtTen    = `{"rule":"r","time":1714989600000,"key":null,"events":[],"fields":{"n":2},"past_end":true}`
	twoAtEleven = `{"rule":"r","time":1714993200000,"key":null,"events":[],"fields":{"n":2},"past_end":true}`
)

var eventFileCases = map[string]struct {
	rule   string
	files  []string
	flags  string
	keys   string // the same as flags, for a scenario
	want   string
	stderr string
}{
	"dates of digits": {
		rule: hourly("Tick"), files: []string{"type,time\nTick,202405060930\nTick,202405061030\nTick,202405061130\n"},
		want: `{"rule":"r","time":1714989600000,"key":null,"events":[],"fields":{"n":1}}
{"rule":"r","time":1714993200000,"key":null,"events":[],"fields":{"n":1}}
{"rule":"r","time":1714996800000,"key":null,"events":[],"fields":{"n":1},"past_end":true}`,
		stderr: "read as dates",
	},
	"absence past the end": {
		rule:   "{name: r, sequence: [Down, {type: Up, absent: true}], by: id, within: 10m}",
		files:  []string{"type,id,time\nDown,a,2024-05-06T10:00:00Z\nUp,a,2024-05-06T10:06:00Z\nDown,b,2024-05-06T10:19:30Z\nTick,c,2024-05-06T10:20:00Z\n"},
		want:   `{"rule":"r","time":1714991370000,"key":"b","events":[3],"fields":{},"past_end":true}`,
		stderr: `1 result lies after the last event, marked "past_end": true; events that the file does not cover could change such results, and --until 2024-05-06T10:20:00Z leaves`,
	},
	"nested JSON": {
		rule: "{name: r, from: Upload, by: user.name, window: {sliding: 1m}, emit: {n: count()}, having: n >= 2}",
		files: []string{`{"type":"Upload","time":"2024-05-06T10:00:00Z","user":{"name":"ida","try":0}}
{"type":"Upload","time":"2024-05-06T10:00:01Z","user":{"name":"joe","try":1}}
{"type":"Upload","time":"2024-05-06T10:00:02Z","user":{"name":"ida","try":2}}`},
		want: `{"rule":"r","time":1714989602000,"key":"ida","events":[3],"fields":{"n":2}}`,
	},
	"date and time columns": {
		rule:  hourly("WARN"),
		files: []string{"Date,Time,Level\n2024-05-06,\"09:10:00,250\",WARN\n2024-05-06,\"10:10:00,500\",WARN\n2024-05-07,\"09:20:00,000\",WARN\n"},
		flags: "--type-column Level --time-column Date,Time", keys: "type_column: Level, time_column: [Date, Time]",
		want: `{"rule":"r","time":1714989600000,"key":null,"events":[],"fields":{"n":1}}
{"rule":"r","time":1714993200000,"key":null,"events":[],"fields":{"n":1}}
{"rule":"r","time":1715076000000,"key":null,"events":[],"fields":{"n":1},"past_end":true}`,
	},
	"no type column": {
		rule:  "{name: r, fields: {value: float}, from: reading, window: {sliding: 1h}, emit: {mean: avg(value)}, having: mean < 40}",
		files: []string{"timestamp,value\n2024-05-06 10:00:00,50\n2024-05-06 10:05:00,20\n"},
		want:  `{"rule":"r","time":1714989900000,"key":null,"events":[2],"fields":{"mean":35}}`,
	},
	"newest first": {
		rule:  "{name: r, sequence: [Booked, Paid], by: id, within: 10m}\n---\n{name: unpaid, sequence: [Booked, {type: Paid, absent: true}], by: id, within: 10m}",
		files: []string{"type,id,time\nPaid,a,2024-05-06T10:00:05Z\nBooked,a,2024-05-06T10:00:05Z\nPaid,b,2024-05-06T10:00:02Z\nBooked,b,2024-05-06T10:00:01Z\n"},
		want: `{"rule":"r","time":1714989602000,"key":"b","events":[1,2],"fields":{}}
{"rule":"r","time":1714989605000,"key":"a","events":[3,4],"fields":{}}`,
		stderr: `rule "unpaid" gave no results`,
	},
	"Zeek": {
		rule:  hourly("tcp"),
		files: []string{"#separator \\x09\n#fields\tts\tuid\tproto\n#types\ttime\tstring\tenum\n1714989600.25\tu1\ttcp\n1714989601.5\tu2\ttcp\n#close\t2024-05-06-11-00-00\n"},
		flags: "--type-column proto --time-column ts --time-format seconds", keys: "type_column: proto", want: twoAtEleven,
	},
	"gzip": {rule: hourly("Ping"), files: []string{gzipped("type,time\nPing,2024-05-06T10:00:00Z\nPing,2024-05-06T10:05:00Z\n")}, want: twoAtEleven},
	"no header": {
		rule: hourly("ACME"), files: []string{"ACME,2024-05-06 09:30,12.5\nACME,2024-05-06 09:31,12.6\n"},
		flags: "--columns type,time,price", keys: "columns: [type, time, price]", want: twoAtTen,
	},
	"XES": {
		rule: "{name: r, sequence: [Filed, Closed], by: id, within: 1d}",
		files: []string{`<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0"><trace><string key="concept:name" value="c1"/>
<event><string key="concept:name" value="Filed"/><date key="time:timestamp" value="2024-05-06T10:00:00Z"/></event>
<event><string key="concept:name" value="Closed"/><date key="time:timestamp" value="2024-05-06T12:00:00Z"/></event>
</trace></log>`},
		want: `{"rule":"r","time":1714996800000,"key":"c1","events":[1,2],"fields":{}}`,
	},
	"a colour code": {
		rule:  hourly("ERROR"),
		files: []string{`{"type":"ERROR","time":"2024-05-06T10:00:00Z","msg":"\u001b[31mdisk full\u001b[0m"}` + "\n" + `{"type":"ERROR","time":"2024-05-06T10:00:01Z","msg":"retry"}`},
		want:  twoAtEleven,
	},
	"two files in a zone": {
		rule: hourly("a"), files: []string{"time,kind\n0605241159,a\n", `[{"time":"0605241100"}]`},
		flags: "--type a --time-format %d%m%y%H%M --zone Europe/Berlin", keys: `type: a, time_format: "%d%m%y%H%M", zone: Europe/Berlin`, want: twoAtTen,
	},
}

func TestEventFilesAsUsersHaveThem(t *testing.T) {
	for name, c := range eventFileCases {
		t.Run(name, func(t *testing.T) {
			paths := []string{"one", "two"}[:len(c.files)]
			firstRule, _, _ := strings.Cut(c.rule, "\n") // diff is undecided on a rule without results
			files := []string{"all.yaml", c.rule, "first.yaml", firstRule}
			for i, text := range c.files {
				files = append(files, paths[i], text)
			}
			inFolderWith(t, append(files, "s.yaml", "rules: first.yaml\nfile: {path: ["+strings.Join(paths, ", ")+"], "+c.keys+"}")...)
			args := append(paths, strings.Fields(c.flags)...)

			wantResults(t, clitest.Run(t, append([]string{"apply", "all.yaml"}, args...)...).Want(t, 0, c.stderr), c.want+"\n")
			clitest.Run(t, append([]string{"diff", "first.yaml"}, args...)...).Want(t, 0)
			wantScenarioResults(t, "s.yaml", strings.ReplaceAll(c.want, `,"past_end":true`, ""))
		})
	}
}

// wantScenarioResults runs the oracle over the events that a scenario's file gives its step.
func wantScenarioResults(t *testing.T, path, want string) {
	t.Helper()
	s, err := scenario.Load(t.Context(), path, scenario.Overrides{Rate: new(10.0)})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	step := s.Steps[0]
	_, err = replay.Oracle(t.Context(), step.Rules, replay.Job{Events: step.Plan.File.All(), Emit: func(r cepws.Result) {
		lines = append(lines, string(resultfile.Append(nil, step.Rules[0], &r)))
	}})
	if got := strings.Join(lines, "\n"); got != want || err != nil {
		t.Errorf("the scenario's file gives\n%s\n%v", got, err)
	}
}

// Each piece of advice is cut from the message, and given back as flags.
func TestAdviceOnEventFilesWorks(t *testing.T) {
	advice := regexp.MustCompile(`--(time-format|time-column|type-column|type|decimal-mark|zone|until|columns) ('[^']*'|\S*,\S+|[^\s;,]+)`)
	const rule = "{name: r, from: a, fields: {n: int}, emit: [n], window: {last: 1}}"
	for _, text := range []string{
		"type,time,n\na,874724710,1",
		"type,time,n\na,2008020109,1",
		"type,time,n\na,45355.5,1",
		"type,time,n\na,03/04/2024,1",
		"type,time,n\na,2024-05-06 10:00 CST,1",
		"type,Date,Time,n\na,2024-05-06,10:00,1",
		"event kind,time,n\na,1,1",
		"type;time;n\na;1;5.000",
		"a,2024-05-06,1",
	} {
		inFolderWith(t, "r.yaml", rule, "e", text)
		message := clitest.Run(t, "apply", "r.yaml", "e").Want(t, 2).Stderr
		found := advice.FindAllStringSubmatch(message, -1)
		if found == nil {
			t.Errorf("no advice in %s", message)
		}
		for _, m := range found {
			clitest.Run(t, "apply", "r.yaml", "e", "--"+m[1], strings.Trim(m[2], "'")).Want(t, 0, `"events":[1]`)
		}
	}

	c := eventFileCases["absence past the end"]
	inFolderWith(t, "r.yaml", c.rule, "e", c.files[0])
	until := advice.FindStringSubmatch(clitest.Run(t, "apply", "r.yaml", "e").Stderr)
	wantResults(t, clitest.Run(t, "apply", "r.yaml", "e", "--until", until[2]).Want(t, 0), "")
}
