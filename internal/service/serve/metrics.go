package serve

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *Service) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A collector reads one Status for each scrape. It describes nothing in advance, since
// rules come and go.
type collector struct{ service *Service }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	kind := func(t prometheus.ValueType) func(name, help string, value int64, labels prometheus.Labels) {
		return func(name, help string, value int64, labels prometheus.Labels) {
			desc := prometheus.NewDesc("cepbench_"+name, help, nil, labels)
			metric, err := prometheus.NewConstMetric(desc, t, float64(value))
			if err != nil {
				metric = prometheus.NewInvalidMetric(desc, err)
			}
			out <- metric
		}
	}
	counter, gauge, s := kind(prometheus.CounterValue), kind(prometheus.GaugeValue), c.service.status()
	var up, noSwap, failing int64
	if s.Engine.Up {
		up = 1
	}
	if s.Engine.NoSwap != "" {
		noSwap = 1
	}
	for _, subscriber := range s.Subscribers {
		if subscriber.Failure != "" {
			failing++
		}
	}
	gauge("engine_info", "The engine in use.", 1, prometheus.Labels{"engine": s.Engine.Name, "version": s.Engine.Version})
	gauge("engine_up", "1 while the engine runs.", up, nil)
	counter("engine_swaps_total", "Swaps of the engine.", s.Engine.Swaps, nil)
	counter("engine_failures_total", "Times that the engine ended, hung or broke.", s.Engine.Failures, nil)
	counter("engine_inexact_restarts_total", "Restarts that lacked some of the history.", s.Engine.InexactRestarts, nil)
	counter("events_total", "Events accepted.", s.Events.Total, nil)
	counter("events_shed_total", "Events that the engine dropped on purpose, or that a restart skipped.", s.Events.Shed, nil)
	gauge("events_backlog", "Events waiting for the engine.", s.Events.Backlog, nil)
	gauge("retained_bytes", "The size of the events that would warm a new engine.", s.Events.RetainedBytes, nil)
	gauge("retained_short", "1 while a rule needs more events than are retained.", noSwap, nil)
	counter("results_total", "Results of all rules.", s.Results.Total, nil)
	gauge("results_waiting", "Results waiting for subscribers, summed over them.", s.Results.Waiting, nil)
	counter("results_lost_total", "Results that a subscriber will never get, summed over them.", s.Results.Lost, nil)
	gauge("subscribers", "Subscriptions.", int64(len(s.Subscribers)), nil)
	gauge("subscribers_failing", "Subscriptions whose last delivery failed.", failing, nil)
	gauge("rule_problems", "Files and changes of rules that failed.", int64(len(s.Problems)), nil)
	for _, r := range s.Rules {
		gauge("rule_version", "The running version of a rule.", r.Version, prometheus.Labels{"rule": r.Name})
		counter("rule_results_total", "Results of the running version of a rule.", r.Results, prometheus.Labels{"rule": r.Name})
	}
}
