package kittest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A cpuMeter is a JVM's folder in /proc. GetStats cannot serve here: its CPU time includes the compiler's,
// and its compile time is elapsed time, which a busy machine stretches.
type cpuMeter string

// findJVM returns the meter of the process that has the mark in its command line.
func findJVM(mark string) (cpuMeter, error) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		command, _ := os.ReadFile(file)
		program, _, _ := bytes.Cut(command, []byte{0})
		if filepath.Base(string(program)) == "java" && bytes.Contains(command, []byte(mark)) {
			return cpuMeter(filepath.Dir(file)), nil
		}
	}
	return "", errors.New("the engine's JVM is not in /proc; this benchmark needs Linux")
}

// during returns the CPU time that the JIT compiler's threads, and all others, use while work runs.
// It misses a thread that ends meanwhile.
func (m cpuMeter) during(work func()) (engine, compiler time.Duration) {
	before := m.threads()
	work()
	for thread, used := range m.threads() {
		name, _ := os.ReadFile(filepath.Join(thread, "comm"))
		if bytes.Contains(name, []byte("CompilerThre")) { // Linux cuts a name at 15 bytes
			compiler += used - before[thread]
		} else {
			engine += used - before[thread]
		}
	}
	return engine, compiler
}

// threads returns the CPU time of each thread, by its folder.
func (m cpuMeter) threads() map[string]time.Duration {
	used := map[string]time.Duration{}
	threads, _ := filepath.Glob(filepath.Join(string(m), "task", "*"))
	for _, thread := range threads {
		stat, _ := os.ReadFile(filepath.Join(thread, "schedstat"))
		var nanoseconds int64
		if _, err := fmt.Sscan(string(stat), &nanoseconds); err == nil {
			used[thread] = time.Duration(nanoseconds)
		}
	}
	return used
}
