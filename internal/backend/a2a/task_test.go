package a2a

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
)

func status(state, message string) string {
	return `{"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_` + state + `","message":{"role":"ROLE_AGENT",` + message + `}}}}`
}

func update(id, parts string, appended string) string {
	return `{"artifactUpdate":{"taskId":"t","append":` + appended + `,"artifact":{"artifactId":"` + id + `","parts":[` + parts + `]}}}`
}

func TestReply(t *testing.T) {
	completed := status("COMPLETED", `"parts":[]`)
	for name, c := range map[string]struct {
		events          []string
		streamed, reply string
	}{
		"a message with no task": {[]string{`{"message":{"parts":[{"text":"Hello"}]}}`}, "", "Hello"},
		"only a final status":    {[]string{status("WORKING", `"parts":[{"text":"Thinking"}]`), status("COMPLETED", `"parts":[{"text":"Hello"}]`)}, "", "Hello"},
		"only a working status":  {[]string{status("WORKING", `"parts":[{"text":"Hello"}]`), completed}, "", "Hello"},
		"only history": {
			[]string{`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"history":[{"role":"ROLE_AGENT","parts":[{"text":"Hello"}]}]}}`},
			"", "Hello",
		},
		"chunks that an artifact repeats": {[]string{
			status("WORKING", `"parts":[{"text":"Hel"}],"metadata":{"kagent_adk_partial":true}`),
			status("WORKING", `"parts":[{"text":"lo"}],"metadata":{"kagent_adk_partial":true}`),
			status("WORKING", `"parts":[{"text":"Hello"}],"metadata":{"kagent_adk_partial":false}`),
			update("a", `{"text":"Hello"}`, "false"), completed,
		}, "Hello", "Hello"},
		"an artifact sent again whole": {[]string{
			update("a", `{"text":"Hel"}`, "false"), update("a", `{"text":"lo"}`, "true"), update("a", `{"text":"Hello"}`, "false"), completed,
		}, "Hello", "Hello"},
		"reasoning and tool calls": {[]string{
			update("a", `{"text":"Hmm","metadata":{"adk_thought":true}},{"data":{},"metadata":{"kagent_type":"function_call"}}`, "false"),
			update("b", `{"text":"Hello"}`, "false"), completed,
		}, "Hello", "Hello"},
		"data and files": {[]string{
			update("a", `{"data":{"n":1}}`, "false"), update("b", `{"raw":"AA==","filename":"a.png"}`, "false"), completed,
		}, "{\"n\":1}\n\n[file: a.png]", "{\"n\":1}\n\n[file: a.png]"},
		"a pause for authorization": {[]string{
			status("AUTH_REQUIRED", `"parts":[{"text":"Sign in"}]`), update("a", `{"text":"Hello"}`, "false"), completed,
		}, "Hello", "Hello"},
	} {
		t.Run(name, func(t *testing.T) {
			var task task
			var streamed strings.Builder
			for i, data := range c.events {
				var event sdk.StreamResponse
				if err := json.Unmarshal([]byte(data), &event); err != nil {
					t.Fatal(err)
				}
				fragment, err := task.apply(event.Event)
				if last := i == len(c.events)-1; err != nil || task.settled() != last {
					t.Fatalf("after event %d: settled %t, error %v", i, task.settled(), err)
				}
				streamed.WriteString(fragment)
			}
			if streamed.String() != c.streamed || string(task.reply().text) != c.reply {
				t.Errorf("streamed %q and replied %q, want %q and %q", streamed.String(), task.reply().text, c.streamed, c.reply)
			}
		})
	}
}

func TestFilesPastTheLimit(t *testing.T) {
	var task task
	chunk := sdk.NewRawPart(make([]byte, chat.MaxFileBytes/2+1))
	task.applyArtifact(&sdk.Artifact{ID: "a", Name: "large", Parts: sdk.ContentParts{chunk, chunk, chunk}}, false)
	task.applyArtifact(&sdk.Artifact{ID: "b", Parts: sdk.ContentParts{sdk.NewTextPart("Done")}}, false)

	const want = "[file: large]\n\nDone\n[file: large, not kept: a task's files take at most 32 MiB together]"
	if body := new(fileStore).body(t.Context(), task.reply()); body.Text != want || body.Parts != nil || task.artifacts[0].fileBytes != 0 {
		t.Errorf("replied %+v, and holds %d bytes", body, task.artifacts[0].fileBytes)
	}
}

func TestAdvertisedAddress(t *testing.T) {
	const card = "/.well-known/agent-card.json"
	for _, c := range []struct{ configured, token, advertised, called string }{
		{"https://po.example/a", "token", "https://PO.example:443/rpc", "https://PO.example:443/rpc"},
		{"http://kagent:8083/agents/team/po", "", "http://127.0.0.1:8083/agents/team/po", "http://kagent:8083/agents/team/po"},
		{"http://kagent:8083/agents/team/po/", "", "https://public.example/kagent/agents/team/po/", "http://kagent:8083/agents/team/po/"},
		{"http://po.agents", "", "http://localhost:8000/rpc?v=1", "http://po.agents/rpc?v=1"},
		{"http://po.agents", "", "http://po.agents.svc:8080/rpc", "http://po.agents/rpc"},
		{"http://gateway/po?key=k", "", "http://0.0.0.0:8000", "http://gateway/po?key=k"},
		{"http://gateway/po", "", "http://0.0.0.0:8000/pool", "http://gateway/po/pool"},
		{"http://po.agents", "", "rpc", "http://po.agents/rpc"},
		{"http://po.agents/a", "", "http://[", "http://po.agents/a"},
		{"https://cards.example/po.json", "", "https://po.example/rpc", "https://po.example/rpc"},
		{"https://cards.example/po.json", "token", "https://po.example/rpc", "https://cards.example/rpc"},
		{"https://po.example" + card, "", "http://po.example/rpc", "https://po.example/rpc"},
		{"http://gateway/po" + card, "", "http://localhost:8000/", "http://gateway/po/"},
	} {
		configured, _ := url.Parse(c.configured)
		endpoints := New(nil, configured, c.token, egress.Policy{}).endpoints([]sdk.AgentInterface{{URL: c.advertised}})
		if endpoints[0].URL != c.called {
			t.Errorf("%+v: calls %s", c, endpoints[0].URL)
		}
	}
}
