package main

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// A kind of fault acts on one of some targets. inject returns once that target is back.
type kind struct {
	weight  int
	targets []string
	longest time.Duration
	inject  func(*rig, context.Context, *fault) error
}

// The targets. Each replica has its own link to Postgres, and its own clock.
var (
	managers = []string{"manager-0", "manager-1", "manager-2"}
	links    = []string{"link-0", "link-1", "link-2"}
	clocks   = []string{"clock-0", "clock-1", "clock-2"}
	servers  = []string{"postgres"}
)

// asyncFailover is the one kind that may lose acknowledged writes, and so is drawn only on request.
const asyncFailover = "async-failover"

// Without asyncFailover the weights add up to 50, so that 5 in every 50 faults are failovers.
var kinds = map[string]kind{
	"kill": {7, managers, 2 * time.Second, (*rig).kill},
	// Some freezes and partitions outlast the runner's and the leader's leases, and some do not.
	"freeze":    {3, managers, 13 * time.Second, (*rig).freeze},
	"partition": {3, links, 20 * time.Second, (*rig).partition},
	"drain":     {6, managers, time.Second, (*rig).drain},
	"postgres":  {2, servers, 2 * time.Second, (*rig).crashPostgres},
	// Some stalls outlast a manager's wait for a commit.
	"stall":       {2, servers, 8 * time.Second, (*rig).stallStandby},
	"failover":    {5, servers, 8 * time.Second, (*rig).failOver},
	asyncFailover: {1, servers, 3 * time.Second, (*rig).failOverAsync},
	"cut":         {7, links, time.Second, (*rig).cutCommit},
	"skew":        {2, clocks, maxSkew, (*rig).skewClock},
	"jump":        {2, clocks, 2 * time.Second, (*rig).jumpClock},
	"apiserver":   {1, []string{"apiserver"}, 2 * time.Second, (*rig).restartAPIServer},
	"kill-worker": {3, []string{"workers"}, time.Second, (*rig).killWorkers},
	"hang":        {3, agentNames, time.Second, inMood(hanging)},
	"fail":        {4, agentNames, 2 * time.Second, inMood(failing)},
}

func kindNames() []string { return slices.Sorted(maps.Keys(kinds)) }

func losslessKinds() []string {
	return slices.DeleteFunc(kindNames(), func(name string) bool { return name == asyncFailover })
}

// killsPerTimed is how rarely a kill has the run to itself, so that the recovery from it can be timed.
const killsPerTimed = 12

type fault struct {
	kind, target string
	// number counts the earlier faults of this kind.
	number int
	// gap comes before the fault, which then lasts for hold, plus the time its target takes to come back.
	gap, hold    time.Duration
	began, ended time.Time
}

func (f *fault) timed() bool { return f.kind == "kill" && f.number%killsPerTimed == 0 }

// alone reports whether no other fault may be under way. A timed kill and a rewind are each measured by themselves.
func (f *fault) alone() bool { return f.timed() || f.kind == asyncFailover }

// oneOf has the faults of a kind go through its variants in turn.
func oneOf[T any](f *fault, variants ...T) T { return variants[f.number%len(variants)] }

// plan deals the faults from one shuffled deck after another, so that each kind gets its share whatever the seed.
func plan(o options) []fault {
	random := rand.New(rand.NewPCG(o.seed, 1))
	var names []string
	for len(names) < o.faults {
		names = append(names, deck(random, o.kinds)...)
	}
	faults, dealt := make([]fault, o.faults), map[string]int{}
	for i, name := range names[:o.faults] {
		k := kinds[name]
		faults[i] = fault{
			kind: name, target: k.targets[random.IntN(min(len(k.targets), o.replicas))], number: dealt[name], hold: upTo(random, k.longest),
			// The gaps fill two thirds of the duration, and the faults that come alone about the rest.
			gap: upTo(random, o.duration*4/3/time.Duration(o.faults)),
		}
		dealt[name]++
	}
	return faults
}

// deck has each kind as often as its weight. Each comes once before any comes again.
func deck(random *rand.Rand, names []string) []string {
	first, again := slices.Clone(names), []string{}
	for _, name := range names {
		again = append(again, slices.Repeat([]string{name}, kinds[name].weight-1)...)
	}
	for _, cards := range [][]string{first, again} {
		random.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
	}
	return append(first, again...)
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d) + 1))
}
