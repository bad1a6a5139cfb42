package turn_test

import (
	"context"
	"runtime"
	"testing"
	"time"
	"uuid"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack/postgres"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/turn"
)

// always is an agent that gives every turn the same outcome.
type always conversation.Outcome

func (a always) Serve(_ context.Context, _ backend.Call, run backend.Run) {
	run.Finish(conversation.Outcome(a))
}

func (always) Abandon(context.Context, string, string, string) {}

// BenchmarkOpenTurns gives the memory that a replica's runner and engine keep for 50,000 sessions, each with a turn
// that was answered, or that stays open after a 202. The cache has room for them all. Run it with -benchtime=1x.
func BenchmarkOpenTurns(b *testing.B) {
	gomega.RegisterTestingT(b)
	pg := must(postgres.Start(b.Context(), postgres.Options{}))
	defer pg.Close()
	for name, agent := range map[string]always{"answered": {Text: "Done."}, "open": {Accepted: time.Now().Add(time.Hour)}} {
		b.Run(name, func(b *testing.B) {
			ctx, before := b.Context(), liveMiB()
			store, memory := eventlog.New(eventlog.Options{URL: must(pg.NewDatabase(ctx))}), quota.NewPool("memory", 1<<30)
			logs, leases := engine.New(store, name, 1<<30), turn.NewLeases(store, name)
			runner := turn.NewRunner(logs, leases, agent, draft.NewHub(store, leases.Peers, memory), &files.Store{DB: store}, &callback.Issuer{DB: store}, memory)
			for _, part := range []func(context.Context) error{store.Start, logs.Start, leases.Start, runner.Start} {
				go func() { _ = part(ctx) }()
			}
			var sessions errgroup.Group
			sessions.SetLimit(200)
			for range 50_000 {
				sessions.Go(func() error { return takeTurn(ctx, logs, runner) })
			}
			if err := sessions.Wait(); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(liveMiB()-before, "MiB")
			b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
		})
	}
}

// takeTurn starts a turn in a new session, and returns once the call to the agent is over.
func takeTurn(ctx context.Context, logs *engine.Engine, runner *turn.Runner) error {
	ref := engine.Ref{Namespace: "team", LogID: uuid.New().String()}
	for _, c := range []conversation.Command{conversation.SessionSpec{State: chat.Active}, conversation.Configure{Agent: "po"}} {
		if _, err := logs.Do(ctx, ref, c); err != nil {
			return err
		}
	}
	d, err := logs.Do(ctx, ref, conversation.Send{ID: "m", Agent: "po", Sender: chat.User("ana"), Text: "Start"})
	for state := d.State; err == nil && state.Turn("po").Running(); {
		if _, err = runner.Advance(ctx, ref); err == nil {
			state, err = logs.Cached(ctx, ref)
		}
	}
	return err
}

func liveMiB() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc+m.StackInuse) / (1 << 20)
}
