package native

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/internal/base/yamlfile"
)

const maxWorkers = 256

// Values of shed_policy.
const (
	utilityPolicy = "utility"
	randomPolicy  = "random"
)

var settingList = []catalog.Setting{
	{Name: "workers", Default: "1", Meaning: "threads that match, up to 256"},
	{Name: "shed_bound", Meaning: "drop events under overload, so that latency stays below this length of time"},
	{Name: "shed_policy", Default: utilityPolicy, Meaning: "which events to drop: utility or random"},
	{Name: "cost", Default: "0s", Meaning: "CPU time spent before each event, to give the engine a known capacity"},
}

type settings struct {
	workers    int
	shedBound  time.Duration // zero is off
	shedPolicy string
	cost       time.Duration
}

func parseSettings(given map[string]string) (settings, error) {
	s := settings{workers: 1, shedPolicy: utilityPolicy}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := s.set(name, given[name]); err != nil {
			errs = append(errs, fmt.Errorf("setting %s: %w", name, err))
		}
	}
	if _, ok := given["shed_policy"]; ok && s.shedBound == 0 && errs == nil {
		errs = append(errs, errors.New("setting shed_policy needs shed_bound, such as shed_bound=100ms"))
	}
	if s.shedBound > 0 && s.workers > 1 {
		errs = append(errs, errors.New("setting shed_bound needs workers=1, since each drop depends on the events before it"))
	}
	return s, errors.Join(errs...)
}

func (s *settings) set(name, text string) (err error) {
	switch name {
	case "workers":
		s.workers, err = strconv.Atoi(text)
		if err != nil || s.workers < 1 || s.workers > maxWorkers {
			err = fmt.Errorf("%q is not a number from 1 to %d", text, maxWorkers)
		}
	case "shed_bound":
		s.shedBound, err = yamlfile.ParseDuration(text)
	case "shed_policy":
		s.shedPolicy = text
		if text != utilityPolicy && text != randomPolicy {
			err = fmt.Errorf("%q is neither %s nor %s", text, utilityPolicy, randomPolicy)
		}
	case "cost":
		s.cost, err = yamlfile.ParseDuration(text)
	default:
		var names []string
		for _, f := range s.fields() {
			names = append(names, f.Name)
		}
		err = fmt.Errorf("unknown name; %s", yamlfile.Suggest(name, names))
	}
	return err
}

func (s *settings) fields() []cepws.Field {
	return []cepws.Field{
		{Name: "workers", Value: strconv.Itoa(s.workers)},
		{Name: "shed_bound", Value: yamlfile.FormatDuration(s.shedBound)},
		{Name: "shed_policy", Value: s.shedPolicy},
		{Name: "cost", Value: yamlfile.FormatDuration(s.cost)},
	}
}
