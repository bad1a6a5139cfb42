package turn_test

import (
	"context"
	"testing"
	"time"
	"uuid"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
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
	"parley.dev/parley/internal/prompt"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/turn"
)

var server *postgres.Server

func TestTurn(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Runs")
}

var _ = BeforeSuite(func(ctx context.Context) {
	server = must(postgres.Start(ctx, postgres.Options{}))
	DeferCleanup(server.Close)
})

func must[T any](v T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return v
}

// A replica has no delivery reconciler and no agent. The spec plays both.
type replica struct {
	*turn.Runner
	engine *engine.Engine
	runs   chan served
	// abandoned receives the tasks that it asks an agent to cancel.
	abandoned chan string
	stop      func()
}

type served struct {
	backend.Run
	call  backend.Call
	cause func() error
}

func (r *replica) Serve(ctx context.Context, call backend.Call, run backend.Run) {
	r.runs <- served{run, call, func() error { return context.Cause(ctx) }}
}

func (r *replica) Abandon(_ context.Context, _, _, task string) { r.abandoned <- task }

func start(url, name string) *replica {
	store, memory := eventlog.New(eventlog.Options{URL: url}), quota.NewPool("memory", 1<<30)
	leases := turn.NewLeases(store, name)
	r := &replica{engine: engine.New(store, name, 1<<20), runs: make(chan served, 10), abandoned: make(chan string, 10)}
	r.Runner = turn.NewRunner(r.engine, leases, r, draft.NewHub(store, leases.Peers, memory), &files.Store{DB: store}, &callback.Issuer{DB: store}, memory)

	ctx, cancel := context.WithCancel(context.Background())
	var running errgroup.Group
	for _, part := range []func(context.Context) error{store.Start, r.engine.Start, leases.Start, r.Start} {
		running.Go(func() error { return part(ctx) })
	}
	r.stop = func() { cancel(); Expect(running.Wait()).To(Succeed()) }
	DeferCleanup(r.stop)
	return r
}

func (r *replica) nextRun() (run served) {
	GinkgoHelper()
	Eventually(r.runs).Should(Receive(&run))
	return run
}

var _ = Describe("A runner", func() {
	var (
		one, other *replica
		ref        engine.Ref
	)
	ana := chat.User("ana")
	send := func(ctx context.Context, via *replica, id string) {
		GinkgoHelper()
		must(via.engine.Send(ctx, ref, conversation.Send{ID: id, Agent: "po", Sender: ana, Text: id}))
	}
	fate := func(ctx context.Context, id string) chat.Fate {
		GinkgoHelper()
		return *must(other.engine.Message(ctx, ref, conversation.Send{ID: id})).Fate
	}

	BeforeEach(func(ctx context.Context) {
		url := must(server.NewDatabase(ctx))
		one, other = start(url, "one"), start(url, "other")
		ref = engine.Ref{Namespace: "team", LogID: uuid.New().String()}
		must(one.engine.Do(ctx, ref, conversation.SessionSpec{State: chat.Active}))
		must(one.engine.Do(ctx, ref, conversation.Configure{Agent: "po"}))
		send(ctx, one, "first")
	})

	It("stores an outcome and starts the next turn in one commit", func(ctx context.Context) {
		run := one.nextRun()
		Expect(run.Claim(ctx, prompt.Request{})).To(HaveField("Text", "first"))
		send(ctx, other, "second")
		run.Finish(conversation.Outcome{Text: "the reply"})
		Expect(fate(ctx, "first").Phase).To(Equal(chat.Delivered))

		must(one.Advance(ctx, ref))
		Expect(fate(ctx, "first").Phase).To(Equal(chat.Answered))
		Expect(one.nextRun().Claim(ctx, prompt.Request{HistoryBytes: 1 << 10})).To(And(HaveField("Text", "second"), HaveField("History", HaveLen(2))))
		Expect(other.runs).NotTo(Receive())
	})

	It("cancels a run that another replica stops, and keeps its reply so far", func(ctx context.Context) {
		run := one.nextRun()
		must(other.engine.Do(ctx, ref, conversation.Stop{Agent: "po", By: ana}))
		Eventually(run.cause).Should(MatchError(backend.ErrStopped))

		run.Finish(conversation.Outcome{Text: "half"})
		must(one.Advance(ctx, ref))
		stopped := fate(ctx, "first")
		Expect(stopped.Reason).To(Equal(chat.TurnStopped))
		Expect(one.engine.Texts(ctx, ref, stopped.ReplySeq)).To(ConsistOf(HaveField("Text", "half")))
	})

	It("stores nothing that a run reports once it is over", func(ctx context.Context) {
		late := one.nextRun()
		must(other.engine.Do(ctx, ref, conversation.RemoveQueue{Agent: "po"}))
		must(other.engine.Do(ctx, ref, conversation.Configure{Agent: "po", Settings: chat.QueueSettings{UID: "next"}}))
		send(ctx, one, "second")

		Expect(chat.ReasonOf(late.RecordRemote(ctx, chat.Remote{Task: "t"}))).To(Equal(chat.TurnNotOpen))
		late.Finish(conversation.Outcome{Text: "late"})
		must(one.Advance(ctx, ref))
		Expect(fate(ctx, "second").Phase).To(Equal(chat.Delivered))
	})

	It("drains when its runs are stored, and leaves what is pending to others", func(ctx context.Context) {
		run, drained := one.nextRun(), make(chan error, 1)
		one.engine.StopStarting()
		go func() { drained <- one.Drain(ctx) }()
		send(ctx, one, "second")
		run.Finish(conversation.Outcome{Text: "the reply"})
		Expect(drained).NotTo(Receive())

		must(one.Advance(ctx, ref))
		Eventually(drained).Should(Receive(Succeed()))
		Expect(fate(ctx, "second").Phase).To(Equal(chat.Queued))
		must(other.Advance(ctx, ref))
		Expect(other.nextRun().Claim(ctx, prompt.Request{})).To(HaveField("Text", "second"))
	})

	Context("whose peer was lost while it followed an agent's task", func() {
		BeforeEach(func(ctx context.Context) {
			Expect(one.nextRun().RecordRemote(ctx, chat.Remote{Task: "t"})).To(Succeed())
			one.stop()
			// As delivery does. It is how a replica learns of a peer that was lost before its first beat.
			Expect(other.Stranded(ctx, nil)).To(BeEmpty())
		})

		It("gives the task of a stopped turn to the run that takes over", func(ctx context.Context) {
			must(other.engine.Do(ctx, ref, conversation.Stop{Agent: "po", By: ana}))
			Eventually(other.Lapses()).Should(Receive())
			must(other.Advance(ctx, ref))
			run := other.nextRun()
			Expect(run.cause()).To(MatchError(backend.ErrStopped))
			Expect(run.call.Task).To(Equal("t"))
		})

		DescribeTable("cancels the task when it ends the turn at once", func(ctx context.Context, end conversation.Command) {
			must(other.engine.Do(ctx, ref, end))
			Eventually(other.abandoned).Should(Receive(Equal("t")))
		},
			Entry("by aborting the session", conversation.SessionSpec{State: chat.ClosedAbnormally, Close: &conversation.Request{By: ana}}),
			Entry("by removing the queue", conversation.RemoveQueue{Agent: "po"}),
		)
	})

	It("finds a lost runner's turn in Postgres, and does not redo it", func(ctx context.Context) {
		Expect(other.Stranded(ctx, nil)).To(BeEmpty())
		one.stop()
		Eventually(other.Lapses()).Should(Receive())
		Expect(other.Stranded(ctx, []string{"elsewhere"})).To(BeEmpty())
		Expect(other.Stranded(ctx, nil)).To(ConsistOf(ref))

		must(other.Advance(ctx, ref))
		Expect(fate(ctx, "first").Reason).To(Equal(chat.TurnInterrupted))
		Expect(other.runs).NotTo(Receive())
		Expect(other.Stranded(ctx, nil)).To(BeEmpty())
	})
})
