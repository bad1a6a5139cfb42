package e2e_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

// A mirrorAgent returns a message's file reversed. It holds the task open if there is none.
type mirrorAgent struct{ cancelled chan a2a.TaskID }

func (mirrorAgent) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewSubmittedTask(task, task.Message), nil)
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart("Looking"))), nil)
		file := task.Message.Parts[len(task.Message.Parts)-1]
		if file.Raw() == nil {
			<-ctx.Done()
			return
		}
		reversed := slices.Clone(file.Raw())
		slices.Reverse(reversed)
		yield(a2a.NewArtifactEvent(task, &a2a.Part{Content: a2a.Raw(reversed), Filename: "reversed-" + file.Filename, MediaType: file.MediaType}), nil)
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
	}
}

func (a mirrorAgent) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		a.cancelled <- task.TaskID
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCanceled, nil), nil)
	}
}

var _ = Describe("An A2A agent", func() {
	var (
		s     *scene
		agent mirrorAgent
	)

	// Its card names a loopback address where the agent is not, as kagent's does when it is read through a Service.
	BeforeEach(func(ctx context.Context) {
		elsewhere := httptest.NewServer(http.NotFoundHandler())
		DeferCleanup(elsewhere.Close)
		agent = mirrorAgent{make(chan a2a.TaskID, 4)}
		mux := http.NewServeMux()
		mux.Handle("POST /agents/team/po", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(agent)))
		mux.HandleFunc("GET /agents/team/po/.well-known/agent-card.json", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"supportedInterfaces": [{"url": "%s/agents/team/po", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
				"capabilities": {"streaming": true}}`, elsewhere.URL)
		})
		server := httptest.NewServer(mux)
		DeferCleanup(func() { server.CloseClientConnections(); server.Close() })

		s = emptyScene(ctx, stack)
		must(s.admin.apply(ctx, manifest("AgentBackend", "po", fmt.Sprintf(`{a2a: {url: "%s/agents/team/po"}}`, server.URL)),
			sessionYAML("demo", "{}"), queueYAML("demo", "po", "")))
		s.await(ctx, &v1alpha1.AgentQueue{}, "demo-po", "Ready=True")
	})

	// One event of a stream cannot hold the larger file, which the agent would echo there.
	DescribeTable("is called at the configured address, takes a file and returns one", func(ctx context.Context, pairs int) {
		demo := s.direct(ctx, 0)
		upload := must(demo.Upload(ctx, "a.txt", "text/plain", strings.NewReader(strings.Repeat("ab", pairs))))
		end := must(demo.Reply(ctx, must(demo.Send(ctx, chat.SendRequest{Agent: "po", Parts: []chat.Part{chat.Text("Reverse"), upload.Part()}})), nil))
		Expect(end.Payload).To(And(HaveField("Message", ""), HaveField("Text", "[file: reversed-a.txt]")))

		var file chat.Part
		Expect(end.Payload.Parts).To(ContainElement(HaveField("Type", chat.FilePart), &file))
		Expect(file).To(And(HaveField("Name", "reversed-a.txt"), HaveField("MediaType", "text/plain")))
		download := must(demo.Download(ctx, file.FileID))
		defer download.Close()
		Expect(sha256.Sum256(must(io.ReadAll(download)))).To(Equal(sha256.Sum256([]byte(strings.Repeat("ba", pairs)))))
	},
		Entry("that is small", 3),
		Entry("of 8 MiB", 4<<20),
	)

	DescribeTable("is asked to cancel the task of a replica that has died", func(ctx context.Context, end func(context.Context) error) {
		must(s.direct(ctx, 0).Send(ctx, chat.SendRequest{Agent: "po", Text: "hold"}))
		task := s.event(ctx, chat.RemoteRecorded).Payload.Remote.Task
		Expect(s.event(ctx, chat.TurnStepped).Payload.Parts).To(ConsistOf(chat.Part{Type: chat.ReasoningPart, Text: "Looking"}))
		stack.Replicas[0].Kill()
		DeferCleanup(startManagers)

		Expect(end(ctx)).To(Succeed())
		Eventually(agent.cancelled).Should(Receive(BeEquivalentTo(task)))
	},
		Entry("when the turn is stopped", func(ctx context.Context) error {
			return errOf(s.direct(ctx, 1).Stop(ctx, chat.TurnRequest{Agent: "po"}))
		}),
		Entry("when the session is aborted", func(ctx context.Context) error { return s.admin.patch(ctx, "session/demo", "{state: Aborted}") }),
		Entry("when the session is deleted", func(ctx context.Context) error {
			return errOf(s.admin.kubectl(ctx, "delete", "session", "demo", "--wait=false"))
		}),
	)
})
