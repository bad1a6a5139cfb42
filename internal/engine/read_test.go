package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/prompt"
)

var _ = Describe("Reading", func() {
	var (
		url string
		one replica
		ref engine.Ref
	)
	BeforeEach(func(ctx context.Context) {
		url = must(server.NewDatabase(ctx))
		one = start(url)
		ref = one.session(ctx)
	})
	history := func(ctx context.Context, r replica, ref engine.Ref, bytes int) (texts []string) {
		for _, u := range must(r.Prompt(ctx, ref, must(r.State(ctx, ref)), "po", prompt.Request{HistoryBytes: bytes})).History {
			texts = append(texts, u.Text)
		}
		return texts
	}

	It("loads a long log from its checkpoint and the events since, and needs no checkpoint", func(ctx context.Context) {
		one.converse(ctx, ref, 1, 100)
		state := must(json.Marshal(must(one.State(ctx, ref))))
		Eventually(func() int64 { return must(one.store.Checkpoint(ctx, ref, 303)).Seq }).Should(BeNumerically(">=", 256))
		Expect(must(one.StateAt(ctx, ref, 5)).Turn("po").Number).To(Equal(1))
		Expect(must(one.StateAt(ctx, ref, 302)).Turn("po").Number).To(Equal(100))

		conn := connect(ctx, url)
		must(conn.Exec(ctx, `UPDATE parley.events SET seq = -seq WHERE seq < 250`))
		Expect(json.Marshal(must(startDeaf(url).State(ctx, ref)))).To(MatchJSON(state))
		must(conn.Exec(ctx, `UPDATE parley.events SET seq = -seq WHERE seq < 0; DELETE FROM parley.checkpoints`))
		Expect(json.Marshal(must(startDeaf(url).State(ctx, ref)))).To(MatchJSON(state))
	})

	It("gives the same history from a warm cache as from a cold one, and moves its start seldom", func(ctx context.Context) {
		const bytes = 2 << 10 // some 56 entries
		request, starts := prompt.Request{HistoryBytes: bytes}, map[string]bool{}
		one.converse(ctx, ref, 1, 100)
		for i := 101; i <= 160; i++ {
			must(one.Send(ctx, ref, message(fmt.Sprint("q", i), fmt.Sprint("q", i))))
			p := must(one.Prompt(ctx, ref, must(one.State(ctx, ref)), "po", request))
			Expect(p.Omitted + int64(len(p.History))).To(BeEquivalentTo(2 * (i - 1)))
			Expect(len(p.History)).To(BeNumerically("~", 42, 15))
			Expect(p.History[len(p.History)-1].Text).To(Equal(fmt.Sprint("a", i-1)))
			if starts[p.History[0].Text] = true; i%10 == 0 {
				Expect(startDeaf(url).Prompt(ctx, ref, must(one.State(ctx, ref)), "po", request)).To(Equal(p))
			}
			one.reply(ctx, ref, fmt.Sprint("a", i))
		}
		Expect(len(starts)).To(BeNumerically("<=", 7))
	})

	It("keeps its history true from turn to turn, and reads none that it wrote itself", func(ctx context.Context) {
		const bytes = 128 << 10
		other, conn := startDeaf(url), connect(ctx, url)
		next := func(id, reply string, meanwhile func()) {
			GinkgoHelper()
			must(one.Send(ctx, ref, message(id, id)))
			meanwhile()
			one.reply(ctx, ref, reply)
			Expect(history(ctx, one, ref, bytes)).To(Equal(history(ctx, startDeaf(url), ref, bytes)), id)
		}
		must(one.Send(ctx, ref, message("first", "first")))
		next("plain", "a", func() {})
		next("edited", "b", func() { must(one.Do(ctx, ref, conversation.Edit{ID: "edited", By: ana, Text: "mended"})) })
		next("merged", "c", func() { must(one.Send(ctx, ref, message("also", "also"))) })
		next("long", strings.Repeat("d", bytes/2), func() {})
		next("shared", "e", func() { must(other.Send(ctx, ref, message("elsewhere", "elsewhere"))) })
		next("erasing", "f", func() {
			must(one.Erase(ctx, ref, conversation.Erase{MessageID: "shared", By: ana}))
		})
		next("warming", "g", func() {})
		next("warm", "h", func() {})

		must(one.Send(ctx, ref, message("last", "last")))
		one.reply(ctx, ref, "i")
		must(conn.Exec(ctx, `UPDATE parley.events SET body = 'from the database' WHERE body IN ('warm', 'i')`))
		Expect(history(ctx, one, ref, bytes)).To(ContainElements("mended", "[erased]", "warm", "i"))
	})

	It("finds a fate and an edit beyond the end of a transcript's page", func(ctx context.Context) {
		must(one.Send(ctx, ref, message("first", "hello")))
		sent := must(one.Send(ctx, ref, message("second", "typo")))
		must(one.Do(ctx, ref, conversation.Edit{ID: "second", By: ana, Text: "mended"}))
		one.reply(ctx, ref, "one")
		one.reply(ctx, ref, "two")

		page := must(one.Transcript(ctx, ref, sent.Seq+1, 1))
		Expect(page.First).To(Equal(sent.Seq))
		Expect(page.Entries).To(ConsistOf(And(HaveField("Payload.Text", "mended"), HaveField("Fate.Phase", chat.Answered))))
	})

	It("ends a page of large texts early", func(ctx context.Context) {
		for id := range strings.FieldsSeq("a b c d e f g h") {
			must(one.Send(ctx, ref, message(id, strings.Repeat(id, chat.MaxTextBytes))))
		}
		page := must(one.Page(ctx, ref, must(one.State(ctx, ref)), 0, 1000))
		Expect(page.More).To(BeTrue())
		Expect(page.Events).To(HaveLen(12))
		Expect(one.log(ctx, ref)).To(HaveLen(19))
	})

	It("ends a transcript early when edits have made its texts large", func(ctx context.Context) {
		ids := strings.Fields("a b c d e f g h")
		must(one.Send(ctx, ref, message("first", "hello")))
		for _, id := range ids {
			must(one.Send(ctx, ref, message(id, id)))
		}
		before := must(one.State(ctx, ref)).Seq + 1
		for _, id := range ids {
			must(one.Do(ctx, ref, conversation.Edit{ID: id, By: ana, Text: strings.Repeat(id, chat.MaxTextBytes)}))
		}
		page := must(one.Transcript(ctx, ref, before, 1000))
		Expect(page.Entries).To(HaveLen(5))
		Expect(must(one.Transcript(ctx, ref, page.First, 1000)).Entries).To(HaveLen(5), "first, its turn, and a to c")
	})

	It("wakes a follower on another replica, by polling alone", func(ctx context.Context) {
		watch := start(url).Watch(ref)
		defer watch.Close()
		Expect(must(watch.Events(ctx, 0, 10, func(int64) error { return nil })).Events).To(HaveLen(3))
		Expect(watch.C).To(Receive())
		must(one.Send(ctx, ref, message("m", "hello")))
		Eventually(watch.C).Should(Receive())
		Expect(must(watch.Events(ctx, 3, 10, func(int64) error { return nil })).Events).To(HaveExactElements(HaveField("Payload.Text", "hello"), HaveField("Seq", BeEquivalentTo(5))))
	})

	It("erases a text from the rows, from forks and from every replica's history", func(ctx context.Context) {
		secret := message("secret", "the password")
		secret.Sender = bob
		must(one.Send(ctx, ref, secret))
		one.reply(ctx, ref, "noted")
		fork := newRef()
		Expect(one.Fork(ctx, fork, conversation.Fork{SessionSpec: want(fork), From: chat.ForkPoint{LogID: ref.LogID, Seq: 6}}, time.Minute)).To(Succeed())
		must(one.Do(ctx, fork, queue(fork, "po")))
		other := startDeaf(url)
		for _, log := range []engine.Ref{ref, fork} {
			must(one.Send(ctx, log, message("next", "hello")))
			Expect(history(ctx, other, log, 1000)).To(Equal([]string{"the password", "noted"}))
		}

		must(one.Erase(ctx, ref, conversation.Erase{Sender: &bob, By: ana}))
		for _, log := range []engine.Ref{ref, fork} {
			Expect(history(ctx, other, log, 1000)).To(Equal([]string{"[erased]", "noted"}))
			Expect(one.log(ctx, log)[3].Payload).To(Equal(chat.Payload{MessageID: "secret", Erased: true}))
		}
		Expect(errOf(one.Send(ctx, ref, secret))).To(beRefused(chat.MessageIDConflict), "a retry must not bring it back")
	})

	It("erases, from a fork, what a shared text went on to become in the source", func(ctx context.Context) {
		architect := queue(ref, "architect")
		architect.Settings.RequiresHandoff = true
		must(one.Do(ctx, ref, architect))
		offer := must(one.Do(ctx, ref, conversation.Offer{From: "po", To: "architect", Summary: "secret plan", By: ana})).State.OfferTo("architect")
		must(one.Send(ctx, ref, message("first", "hello")))
		at := must(one.Do(ctx, ref, message("pending", "secret"))).State.Seq
		fork := newRef()
		Expect(one.Fork(ctx, fork, conversation.Fork{SessionSpec: want(fork), From: chat.ForkPoint{LogID: ref.LogID, Seq: at}}, time.Minute)).To(Succeed())
		must(one.Do(ctx, ref, conversation.Edit{ID: "pending", By: ana, Text: "secret, mended"}))
		must(one.Do(ctx, ref, conversation.Accept{ID: offer.ID, By: bob}))
		must(one.Send(ctx, ref, message("later", "only in the source")))

		must(one.Erase(ctx, fork, conversation.Erase{MessageID: "pending", By: ana}))
		must(one.Erase(ctx, fork, conversation.Erase{Seq: offer.Summary.Seq, By: ana}))
		Expect(json.Marshal(one.log(ctx, ref))).To(And(Not(ContainSubstring("secret")), ContainSubstring("hello"), ContainSubstring("only in the source")))
		Expect(one.Message(ctx, ref, message("pending", ""))).To(HaveField("Fate.Reason", chat.MessageErased))
	})

	It("drops a lost runner's fragments at an erasure, and all fragments at a purge", func(ctx context.Context) {
		lost := must(one.Do(ctx, ref, message("first", "hello"))).State.Turn("po").Run
		must(one.Send(ctx, ref, message("second", "again")))
		open := must(one.Do(ctx, ref, lose(lost))).State.Turn("po").Run
		runs := []eventlog.Chunk{{Run: eventlog.Run{LogID: ref.LogID, Seq: lost}}, {Run: eventlog.Run{LogID: ref.LogID, Seq: open}}}
		for _, c := range runs {
			Expect(one.store.PutChunks(ctx, []eventlog.Chunk{{Run: c.Run, End: 2, Body: []byte("so")}})).To(Succeed())
		}
		must(one.Erase(ctx, ref, conversation.Erase{MessageID: "first", By: ana}))
		Expect(one.store.ChunksAfter(ctx, runs)).To(ConsistOf(HaveField("Run.Seq", open)))
		Expect(one.Purge(ctx, ref, time.Minute)).To(Succeed())
		Expect(one.store.ChunksAfter(ctx, runs)).To(BeEmpty())
	})

	It("finds a sender by the name that a transcript shows", func(ctx context.Context) {
		user := func(name, endUser string) chat.Actor {
			return chat.Actor{Kind: chat.ActorUser, Name: name, OnBehalfOf: endUser}
		}
		for i, sender := range []chat.Actor{user("app", "eve"), user("a/b", "c"), user("a", "b/c")} {
			must(one.Send(ctx, ref, conversation.Send{ID: fmt.Sprint("m", i), Agent: "po", Sender: sender, Text: "hello"}))
		}
		meant := func(named chat.Actor) (string, error) {
			sender, err := one.Sender(ctx, ref, named)
			return sender.Name + " " + sender.OnBehalfOf, err
		}
		Expect(meant(user("app/eve", ""))).To(Equal("app eve"))
		Expect(meant(user("a", "b/c"))).To(Equal("a b/c"))
		Expect(errOf(meant(user("app", "")))).To(And(beRefused(chat.SenderNotFound), MatchError(ContainSubstring("app/eve"))))
		Expect(errOf(meant(user("a/b/c", "")))).To(beRefused(chat.Invalid))
	})

	It("fails a message that is pending in the source when a fork erases it", func(ctx context.Context) {
		must(one.Send(ctx, ref, message("first", "hello")))
		must(one.Send(ctx, ref, message("pending", "the password")))
		fork := newRef()
		Expect(one.Fork(ctx, fork, conversation.Fork{SessionSpec: want(fork), From: chat.ForkPoint{LogID: ref.LogID, Seq: 7}}, time.Minute)).To(Succeed())
		must(one.Erase(ctx, fork, conversation.Erase{Seq: 6, By: ana}))
		Expect(one.Message(ctx, ref, message("pending", ""))).To(And(
			HaveField("Payload.Erased", true), HaveField("Fate.Reason", chat.MessageErased)))
	})

	It("erases what an agent wrote in an error or an approval along with that event", func(ctx context.Context) {
		const echo = "you said 4242\x00"
		for i, outcome := range []conversation.Outcome{
			{Reason: chat.AgentFailed, Message: echo}, {Approvals: []chat.ApprovalRequest{{Summary: echo}}},
		} {
			must(one.Send(ctx, ref, message(fmt.Sprint("m", i), "hello")))
			ended := must(one.Do(ctx, ref, finish(must(one.State(ctx, ref)).Turn("po").Run, 0, outcome)))
			Expect(json.Marshal(ended.State)).To(ContainSubstring("you said"))
			erased := must(one.Erase(ctx, ref, conversation.Erase{Seq: ended.State.Seq, By: ana}))
			Expect(json.Marshal(erased.State)).NotTo(ContainSubstring("you said"))
			Expect(json.Marshal(one.log(ctx, ref))).NotTo(ContainSubstring("you said"))
			Expect(json.Marshal(must(startDeaf(url).State(ctx, ref)))).To(MatchJSON(must(json.Marshal(erased.State))))
		}
	})

	It("supersedes an offer when its agent becomes active elsewhere in the project", func(ctx context.Context) {
		architect := queue(ref, "architect")
		architect.Settings.RequiresHandoff = true
		must(one.Do(ctx, ref, architect))
		offered := must(one.Do(ctx, ref, conversation.Offer{From: "po", To: "architect", Summary: "plan", By: ana}))

		elsewhere := one.session(ctx)
		must(one.Do(ctx, elsewhere, queue(elsewhere, "architect")))
		accept := conversation.Accept{ID: offered.State.OfferTo("architect").ID, By: ana}
		Expect(errOf(one.Do(ctx, ref, accept))).To(beRefused(chat.OfferSuperseded))
	})
})
