package capacity

import (
	"context"
	"time"

	"cepbench/evaluator/record"
	"cepbench/internal/measure/bench"
)

// The floor is measured at a rate at which nothing queues, for long enough to give a p99.
const (
	floorRate     = 1000
	floorDuration = 5 * time.Second
)

// Calibrate measures the floor, searches for the ceiling, and adds both to the run. The
// search's engine should be one that does no matching.
func (s *Search) Calibrate(ctx context.Context, b *bench.Bench, run *record.Run) error {
	alone := *b // the ceiling is what is being measured, so no trial is held against one
	alone.Passthrough, alone.Ceiling = nil, nil
	floor, err := s.measure(ctx, &alone, run, floorRate, min(floorDuration, s.Confirm), "floor")
	alone.StopKept()
	if err != nil {
		return err
	}
	if err := s.Run(ctx, &alone, run); err != nil {
		return err
	}
	run.Calibration = &record.Calibration{
		Engine: s.Target.Name, Batch: s.Step.Batch, CeilingRate: run.Capacities[0].Rate, FloorRate: floorRate,
	}
	if bench.Held(floor.Record) {
		run.Calibration.FloorLatency, run.Calibration.SendLag = floor.Record.Latency, floor.Record.SendLag
	}
	return nil
}
