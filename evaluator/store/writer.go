package store

import (
	"database/sql"
	"encoding/json"
	"os"
	"slices"
	"sync"

	"github.com/shirou/gopsutil/v4/process"

	"cepbench/evaluator/record"
)

// A writer is the process that is writing a run. Its start time tells it from a
// later process with the same PID.
type writer struct {
	Host      string `json:"host"`
	PID       int32  `json:"pid"`
	StartedMS int64  `json:"started_ms"`
}

// Start times are worked out from the boot time, which is known only to a second.
const startToleranceMS = 2000

// self describes this process. If the system does not give its host name or start time,
// other processes see its runs as interrupted until they are finished.
var self = sync.OnceValue(func() writer {
	w := writer{PID: int32(os.Getpid())}
	w.Host, _ = os.Hostname()
	w.StartedMS, _ = (&process.Process{Pid: w.PID}).CreateTime()
	return w
})

func (w writer) alive() bool {
	if w == self() { // also after the clock was set, which moves the start time
		return true
	}
	if w.Host != self().Host {
		return false
	}
	p := &process.Process{Pid: w.PID}
	started, err := p.CreateTime()
	if err != nil || max(started-w.StartedMS, w.StartedMS-started) > startToleranceMS {
		return false
	}
	states, _ := p.Status() // not every system has them
	return !slices.Contains(states, process.Zombie)
}

// statusOf returns Running if the run's writer is alive, and otherwise the stored status.
func statusOf(stored record.Status, writerJSON sql.NullString) record.Status {
	var w writer
	if writerJSON.Valid && json.Unmarshal([]byte(writerJSON.String), &w) == nil && w.alive() {
		return record.Running
	}
	return stored
}
