package bench

import "maps"

// Again returns another repeat of a job that has not run.
func (j *Job) Again(repeat int) *Job {
	job := *j
	job.Record = new(*j.Record)
	job.Record.Repeat, job.Record.Conditions = repeat, maps.Clone(j.Record.Conditions)
	return &job
}
