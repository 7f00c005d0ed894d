package batch

import (
	"net/url"
	"slices"
	"time"

	"cepbench/internal/base/yamlfile"
	"cepbench/internal/measure/schedule"
)

// readUnattended reads when the batch runs, and what follows a run.
func (r *reader) readUnattended(top yamlfile.Map) {
	zone, err := schedule.Zone(top.Get("time_zone").Text())
	r.report(top.Get("time_zone"), err)
	if err != nil {
		zone = time.UTC
	}
	for _, n := range top.Get("schedule").List() {
		e, err := schedule.Parse(n.Text(), zone)
		r.report(n, err)
		r.Times = append(r.Times, e)
	}
	before := r.file.ErrorCount()
	if n := top.Get("retain"); n != nil {
		r.Retain = n.Duration()
		if r.Retain < 24*time.Hour && r.file.ErrorCount() == before {
			n.Errorf("keep runs for at least a day, as in 90d (m means minutes); without this key they are kept for ever")
		}
	}
	r.readHooks(top.Get("on_end").Map("command", "webhook", "timeout"))
}

func (r *reader) readHooks(m yamlfile.Map) {
	h := hooks{command: m.Get("command").Texts(), webhook: m.Get("webhook").Text(), timeout: 30 * time.Second}
	if n := m.Get("command"); n != nil && (len(h.command) == 0 || h.command[0] == "") {
		n.Errorf("the command is empty")
	} else if n.IsScalar() {
		h.command = []string{"sh", "-c", n.Text()}
	}
	if n := m.Get("webhook"); n != nil {
		if u, err := url.Parse(h.webhook); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
			n.Errorf("expected a URL that starts with http:// or https://")
		}
	}
	before := r.file.ErrorCount()
	if n := m.Get("timeout"); n != nil {
		h.timeout = n.Duration()
		if h.timeout == 0 && r.file.ErrorCount() == before {
			n.Errorf("it must be above 0")
		}
	}
	r.hooks = h
}
