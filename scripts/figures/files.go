package main

import (
	"bufio"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"

	"cepbench/engines"
)

// The rule keeps little state and gives a result for every second event, so the figure is
// that of reading the events and sorting the results.
const largeOrders = "{name: large, from: order, fields: {size: int}, where: size >= 500, emit: [id, size, city]}"

// fileMemoryLimit is what apply and diff may take beside the rules' own state, in MB.
const fileMemoryLimit = 300

const eventGapMillis = 7

func eventFiles(s *session) {
	rules := s.file(largeOrders)
	for _, millions := range []int{1, 10} {
		for _, shuffled := range []bool{false, true} {
			events := s.eventFile(millions*1_000_000, shuffled)
			order := map[bool]string{false: "in time order", true: "in random order"}[shuffled]
			measure := func(what string, exitCode int, args ...string) {
				start := time.Now()
				peak := peakMemory(exec.Command("cepbench", append(args, rules, events)...), exitCode)
				log.Printf("%s took %.1f s", args[0], time.Since(start).Seconds())
				row(fmt.Sprintf("Peak memory of %s on %d million events %s, against the limit", what, millions, order), "%.0f MB, %.0f MB", peak/1e6, fileMemoryLimit, atMost(1))
			}
			measure("`apply`", 0, "apply")
			if shuffled {
				// Half of the events are late for the engine, and the others wait for its watermark. So diff has
				// to sort the events of both sides on disk, and to shrink from a slice.
				halfway := s.file(fmt.Sprintf("halfway: {base: %s, lateness: %dms, late: now}", engines.Default, millions*1_000_000*eventGapMillis/2))
				measure("`diff`, with a lateness and a difference to shrink,", 1, "diff", "--engines", halfway, "--engine", "halfway", "--out", s.newPath(""))
			} else {
				measure("`diff`", 0, "diff")
			}
			os.Remove(events)
		}
	}
}

// eventFile writes a CSV file with about 60 bytes an event.
func (s *session) eventFile(events int, shuffled bool) string {
	path := s.newPath(".csv")
	file := must(os.Create(path))
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "type,id,time,size,city")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range events {
		place := i
		if shuffled {
			place = random.IntN(events)
		}
		at := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(place) * eventGapMillis * time.Millisecond)
		fmt.Fprintf(w, "order,order-%d,%s,%d,city-%d\n", i, at.Format(time.RFC3339Nano), random.IntN(1000), random.IntN(500))
	}
	must(0, w.Flush())
	return must(path, file.Close())
}
