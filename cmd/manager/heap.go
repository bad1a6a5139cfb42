package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A busy manager makes much garbage around a small heap, and an idle one with many sessions little
// around a large heap. No one GOGC suits both, so the garbage allowed is set in bytes.
const (
	garbageBytes = 96 << 20
	minGCPercent = 50
)

// paceCollector sets the collector's pace again after each collection, unless GOGC is set.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	scanned := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(scanned)
	live := max(scanned[0].Value.Uint64()+scanned[1].Value.Uint64()+scanned[2].Value.Uint64(), 4<<20)
	debug.SetGCPercent(max(minGCPercent, int(100*garbageBytes/live)))
	runtime.AddCleanup(new([16]byte), func(struct{}) { paceCollector() }, struct{}{})
}
