package resultws

import (
	"net/http/httptest"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/usage"
	"cepbench/internal/wire/contract"
)

// BenchmarkDelivery times the measured path: from Send to the handler of a plain lossless
// subscriber on loopback. cpu-ns/op varies less than ns/op on a busy machine.
func BenchmarkDelivery(b *testing.B) {
	b.Run("stream", func(b *testing.B) { benchmarkDelivery(b, false) })
	b.Run("one-at-a-time", func(b *testing.B) { benchmarkDelivery(b, true) })
}

func benchmarkDelivery(b *testing.B, awaitEach bool) {
	receiver := NewReceiver(func([]contract.Result, time.Time) error { return nil })
	server := httptest.NewServer(receiver)
	defer server.Close()
	h := NewHub("instance", nil)
	defer h.Reset()
	if _, err := h.subscribe(from("127.0.0.1:1"), &contract.Subscribe{Callback: server.URL, Lossless: true}); err != nil {
		b.Fatal(err)
	}
	result := &contract.Result{Version: 1, Clock: 123_456_789_012, Result: cepws.Result{
		Rule: "slow-response", Time: 1_790_000_000_000, Key: "order-123456", Events: []int64{1_000_001, 1_000_004},
		Fields: []cepws.Field{{Name: "customer", Value: "c-1042"}, {Name: "duration", Value: "2150"}},
	}}
	b.ReportAllocs()
	before, _ := usage.Tree()
	b.ResetTimer()
	for range b.N {
		h.Send(result)
		if awaitEach {
			h.Drain(b.Context())
		}
	}
	h.Drain(b.Context())
	b.StopTimer()
	if after, err := usage.Tree(); err == nil {
		b.ReportMetric(float64(after.CPU-before.CPU)/float64(b.N), "cpu-ns/op")
	}
	if got := receiver.Tally().Results; got != int64(b.N) {
		b.Errorf("%d of %d results arrived", got, b.N)
	}
}
