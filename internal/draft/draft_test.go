package draft

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"
	"uuid"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/hack/localstack/postgres"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/quota"
)

func TestDraft(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Drafts")
}

var store *eventlog.Store

func start(run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = run(ctx) })
	DeferCleanup(func() { stop(); running.Wait() })
}

var _ = BeforeSuite(func(ctx SpecContext) {
	pg, err := postgres.Start(ctx, postgres.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(pg.Close)
	url, err := pg.NewDatabase(ctx)
	Expect(err).NotTo(HaveOccurred())
	store = eventlog.New(eventlog.Options{URL: url})
	start(store.Start)
})

// rest reads all that a reader has, and checks that it joins up.
func rest(r *Reader) string {
	var all strings.Builder
	for from := r.offset; ; {
		f := r.Next()
		offset, text := f.Offset, f.Text
		if text == "" {
			return all.String()
		}
		Expect(offset).To(Equal(from + all.Len()))
		Expect(utf8.ValidString(text)).To(BeTrue())
		all.WriteString(text)
	}
}

var _ = Describe("A draft", func() {
	const run = 7
	var (
		ref         eventlog.Ref
		memory      *quota.Pool
		here, there *Hub
		peers       atomic.Bool
		w           Writer
		grown       chan struct{}
	)
	stored := func(ctx context.Context) ([]eventlog.Chunk, error) {
		return store.ChunksAfter(ctx, []eventlog.Chunk{{Run: w.run}})
	}
	relay := func(ctx context.Context) {
		Expect(here.flush(ctx)).To(Succeed())
		Expect(here.discard(ctx)).To(Succeed())
		Expect(there.poll(ctx)).To(Succeed())
	}

	BeforeEach(func() {
		peers.Store(true)
		ref, grown = eventlog.Ref{Namespace: "team", LogID: uuid.New().String()}, make(chan struct{}, 1)
		memory = quota.NewPool("memory", 1<<20)
		here, there = NewHub(store, peers.Load, memory), NewHub(store, peers.Load, memory)
		w = here.Open(ref, run)
	})

	It("reaches a local reader at once, and a late one from its start, in whole characters", func() {
		early := here.Follow(ref, run, grown)
		w.Write("a")
		Expect(grown).To(Receive())
		Expect(rest(early)).To(Equal("a"))

		long := strings.Repeat("語", maxFragment)
		w.Write(long)
		w.Write("never read, and never waited for")
		late := here.Follow(ref, run, grown)
		Expect(rest(late)).To(Equal("a" + long + "never read, and never waited for"))

		w.Close()
		early.Close()
		late.Close()
		Expect(here.drafts).To(BeEmpty())
	})

	It("is not stored until there is another replica, and then as one chunk", func(ctx SpecContext) {
		peers.Store(false)
		w.Write("one ")
		w.Write("two")
		relay(ctx)
		Expect(stored(ctx)).To(BeEmpty())

		peers.Store(true)
		relay(ctx)
		Expect(stored(ctx)).To(HaveExactElements(HaveField("Body", BeEquivalentTo("one two"))))
	})

	It("reaches a reader on another replica, and leaves Postgres when the run ends", func(ctx SpecContext) {
		start(here.Start)
		start(there.Start)
		w.Write("be\x00fore")
		r := there.Follow(ref, run, grown)
		Eventually(grown).Should(Receive())
		Expect(rest(r)).To(Equal("be\x00fore"))
		w.Write(" after")
		Eventually(grown).Should(Receive())
		Expect(rest(r)).To(Equal(" after"))

		w.Close()
		Eventually(ctx, stored).WithTimeout(time.Minute).Should(BeEmpty())
	})

	It("stands still on another replica while its namespace has no memory there", func(ctx SpecContext) {
		r := there.Follow(ref, run, grown)
		w.Write("one ")
		relay(ctx)
		all := memory.For(quota.Tenant{Namespace: ref.Namespace})
		Expect(all.Set(1 << 20)).To(Succeed())
		w.Write("two")
		relay(ctx)
		Expect(rest(r)).To(Equal("one "))

		all.Release()
		relay(ctx)
		Expect(rest(r)).To(Equal("two"))
	})

	It("repeats nothing when a flush was stored but its answer lost", func(ctx SpecContext) {
		r := there.Follow(ref, run, grown)
		w.Write("one ")
		relay(ctx)
		w.draft.stored = 0
		w.Write("two")
		relay(ctx)
		Expect(rest(r)).To(Equal("one two"))
	})

	It("is stored again after Postgres has lost it", func(ctx SpecContext) {
		w.Write("one ")
		relay(ctx)
		Expect(store.DeleteChunks(ctx, []eventlog.Run{w.run})).To(Succeed())
		r := there.Follow(ref, run, grown)
		w.Write("two")
		relay(ctx)
		Expect(rest(r)).To(BeEmpty())

		Expect(here.renew(ctx)).To(Succeed())
		relay(ctx)
		Expect(rest(r)).To(Equal("one two"))
	})

	It("is deleted by age only once its replica no longer renews it", func(ctx SpecContext) {
		w.Write("one")
		relay(ctx)
		Expect(store.RenewChunks(ctx, []eventlog.Run{w.run}, 0)).To(BeEmpty())
		Expect(there.renew(ctx)).To(Succeed())
		Expect(stored(ctx)).To(HaveLen(1))

		Expect(store.RenewChunks(ctx, nil, 0)).To(BeEmpty())
		Expect(stored(ctx)).To(BeEmpty())
	})
})
