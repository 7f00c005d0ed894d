package scratch

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"cepbench/cepws"
)

func randomRecords(n, longest int) (records [][]byte) {
	random := rand.NewChaCha8([32]byte{})
	for range n {
		record := make([]byte, rand.New(random).IntN(longest))
		_, _ = random.Read(record)
		records = append(records, record)
	}
	return records
}

func collect(t *testing.T, all func(func([]byte, error) bool)) (records [][]byte) {
	t.Helper()
	for record, err := range all {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, slices.Clone(record))
	}
	return records
}

func TestAFileReadsBackAcrossDiskAndMemory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	var f File
	want := randomRecords(3000, 4000)
	for _, record := range want {
		if err := f.AddRecord(record); err != nil {
			t.Fatal(err)
		}
	}
	if got := collect(t, f.Records()); !slices.EqualFunc(got, want, bytes.Equal) || f.onDisk == 0 || len(f.tail) > tailBytes+4000 {
		t.Errorf("%d of %d records came back, with %d bytes on disk and %d in memory", len(got), len(want), f.onDisk, len(f.tail))
	}
	f.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestASorterOrdersAlikeInMemoryAndOnDisk(t *testing.T) {
	records := randomRecords(3000, 2000)
	want := slices.SortedFunc(slices.Values(records), bytes.Compare)
	for _, limit := range []int{runBytes, 50_000, 1} {
		s := Sorter{limit: limit}
		for _, record := range records {
			if err := s.Add(record); err != nil || len(s.held) >= limit {
				t.Fatalf("it holds %d bytes, with a limit of %d (%v)", len(s.held), limit, err)
			}
		}
		if !slices.EqualFunc(collect(t, s.All(t.Context())), want, bytes.Equal) {
			t.Errorf("with a limit of %d the records differ", limit)
		}

		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range s.All(ctx) {
			errs = append(errs, err)
			cancel()
		}
		if cancel(); len(errs) != 2 || !errors.Is(errs[1], context.Canceled) {
			t.Errorf("after the context ended, the sorter gave %d more records", len(errs)-1)
		}
		s.Close()
	}
}

func TestASorterWithoutADiskSaysSo(t *testing.T) {
	t.Setenv("TMPDIR", "/no/such/folder")
	s := Sorter{limit: 1}
	defer s.Close()
	for _, record := range randomRecords(100, 100_000) {
		_ = s.Add(record)
	}
	for _, err := range s.All(t.Context()) {
		if !errors.Is(err, os.ErrNotExist) {
			t.Fatalf("got %v, want the error of the temporary file", err)
		}
	}
}

func TestEventsAndResultsSurviveARecord(t *testing.T) {
	fields := []cepws.Field{{Name: "é", Value: ""}, {Name: "b", Value: "\x00"}}
	event := cepws.Event{Type: "t", Time: cepws.MaxTime, Seq: 3, Fields: fields}
	result := cepws.Result{Output: "o", Time: cepws.NoTime, Key: "k", Events: []int64{9, 1}, Fields: fields}
	var e cepws.Event
	var r cepws.Result
	d := NewDecoder(AppendResult(AppendEvent(nil, &event), &result))
	d.Event(&e)
	d.Result(&r)
	if !reflect.DeepEqual(e, event) || !reflect.DeepEqual(r, result) {
		t.Errorf("got %+v and %+v", e, r)
	}
}
