package engine_test

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack/tool"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

var record = flag.String("record", "", "record a new fixture under this name in testdata; never replace one that was released")

// A fixture is a dump of a database, NAME.sql, and what that held when it was made, NAME.json.
type fixture struct {
	Events []chat.Event        `json:"events"`
	State  *conversation.State `json:"state"`
}

var goldenRef = engine.Ref{Namespace: "team", LogID: "00000000-0000-4000-8000-000000000001"}

var _ = Describe("Stored data", func() {
	It("opens whole, from every release", func(ctx context.Context) {
		if *record != "" {
			recordFixture(ctx, filepath.Join("testdata", *record))
		}
		dumps := must(filepath.Glob("testdata/*.sql"))
		Expect(dumps).NotTo(BeEmpty())
		for _, dump := range dumps {
			url := must(server.NewDatabase(ctx))
			must(connect(ctx, url).Exec(ctx, string(must(os.ReadFile(dump)))))
			var was fixture
			Expect(json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(dump, ".sql")+".json")), &was)).To(Succeed())

			was.State.ErasedAt = was.Events[was.State.ErasedSeq-1].Time // the first release did not keep it
			for i := range was.Events {
				if p := &was.Events[i].Payload; was.Events[i].Type == chat.TurnSuspended && p.Approvals == nil { // nor had it the list
					p.Approvals = []chat.Approval{*p.Approval}
				}
			}
			r := startDeaf(url)
			Expect(r.log(ctx, goldenRef)).To(Equal(was.Events), dump)
			Expect(r.State(ctx, goldenRef)).To(Equal(was.State), dump)
			Expect(must(r.Send(ctx, goldenRef, message("q1", "q1"))).Fate.Phase).To(Equal(chat.Answered))
			Expect(must(r.Send(ctx, goldenRef, message("today", "hello"))).Seq).To(Equal(was.State.Seq + 1))
		}
	})
})

// recordFixture plays a conversation with every type of event, in a fork of another.
func recordFixture(ctx context.Context, path string) {
	url := must(server.NewDatabase(ctx))
	r, ref := startDeaf(url), goldenRef
	source := r.session(ctx)
	r.converse(ctx, source, 1, 1)
	Expect(r.Fork(ctx, ref, conversation.Fork{SessionSpec: want(ref), From: chat.ForkPoint{LogID: source.LogID, Seq: 6}}, time.Minute)).To(Succeed())

	do := func(c conversation.Command) *conversation.State { return must(r.Do(ctx, ref, c)).State }
	turn := func() *conversation.Turn { return must(r.State(ctx, ref)).Turn("po") }
	open := func() conversation.RunID { return conversation.RunID{Seq: turn().Run} }
	architect := queue(ref, "architect")
	architect.Settings.RequiresHandoff = true
	do(queue(ref, "po"))
	do(architect)
	do(conversation.Offer{From: "po", To: "architect", Summary: "draft", By: ana})
	do(conversation.Accept{ID: do(conversation.Offer{From: "po", To: "architect", Summary: "plan", By: ana}).OfferTo("architect").ID, By: bob})
	do(conversation.RemoveQueue{SessionUID: ref.LogID, Agent: "architect", QueueUID: "architect"})

	do(conversation.Send{ID: "odd", Agent: "po", Sender: chat.Actor{Kind: chat.ActorUser, Name: "app", OnBehalfOf: "zoë"},
		Text: "NUL \x00, 'quotes', \\ and \U0001F600\r\n", Language: "pt_BR"})
	for _, id := range []string{"edited", "cancelled", "erased"} {
		do(message(id, id))
	}
	do(conversation.Edit{ID: "edited", By: ana, Text: "mended"})
	do(conversation.Cancel{ID: "cancelled", By: ana})
	must(r.Erase(ctx, ref, conversation.Erase{MessageID: "erased", By: bob}))
	do(conversation.Wait{Run: open(), Reason: chat.RateLimited, Message: "429"})
	do(conversation.RecordRemote{Run: open(), Remote: chat.Remote{Context: "c", Task: "t"}})
	do(lose(turn().Run))
	do(finish(turn().Run, 0, conversation.Outcome{
		Approvals: []chat.ApprovalRequest{{Summary: "Deploy?"}}, Usage: chat.Usage{InputTokens: 3, OutputTokens: 4},
	}))
	Expect(errOf(r.Send(ctx, ref, message("refused", "refused")))).To(beRefused(chat.AwaitingApproval))
	do(conversation.Resume{Agent: "po", Approval: turn().Asked[0].ID, Approved: true, Comment: "go", By: bob})

	spec := want(ref)
	spec.Session.Generation, spec.Session.TokenBudget = 2, 1000
	spec.ReopenCount, spec.Reopen = 1, &conversation.Request{By: ana}
	Expect(errOf(r.Do(ctx, ref, spec))).To(beRefused(chat.SessionNotClosed))
	spec.State, spec.Close = chat.Closed, &conversation.Request{By: ana}
	do(spec)
	do(conversation.DeleteSession{SessionUID: ref.LogID})
	spec.Session.UID, spec.Adopt, spec.State, spec.Execute = "next", ref.LogID, chat.Active, spec.Close
	po := queue(ref, "po")
	po.SessionUID = "next"
	do(spec)
	last := do(po)

	Expect(os.MkdirAll(filepath.Dir(path), 0o750)).To(Succeed())
	held := must(json.MarshalIndent(fixture{r.log(ctx, ref), last}, "", " "))
	Expect(os.WriteFile(path+".json", held, 0o600)).To(Succeed())
	dump := must(exec.CommandContext(ctx, must(tool.Path("pg_dump")), "--inserts", "--no-owner", url).Output())
	// Comments and psql's own commands are left out, so that any client can load it.
	dump = regexp.MustCompile(`(?m)^(--|\\).*\n+`).ReplaceAll(dump, nil)
	Expect(os.WriteFile(path+".sql", dump, 0o600)).To(Succeed())
}
