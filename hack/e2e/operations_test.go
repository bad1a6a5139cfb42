package e2e_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/localstack"
)

var _ = Describe("Operations", Label("operations"), func() {
	It("serves every metric that the alerts, the dashboard and the docs name, to readers only", func(ctx context.Context) {
		s := newScene(ctx)
		must(s.ana.chat.Reply(ctx, must(s.ana.send(ctx, "a", "hello")), nil))
		Expect(errOf(s.ana.send(ctx, "a", "something else"))).To(beRefused(chat.MessageIDConflict))
		must(stack.Admin.Kubectl(ctx, "apply", "-n", s.namespace, "-f", "config/samples/backends/worker.yaml"))
		must(stack.Admin.Kubectl(ctx, "create", "clusterrolebinding", s.namespace,
			"--clusterrole=parley-metrics-reader", "--serviceaccount="+s.namespace+":prometheus"))
		reader, other := must(stack.Token(ctx, s.namespace, "prometheus")), must(stack.Token(ctx, s.namespace, "other"))

		web := &http.Client{Transport: stack.Transport()}
		scrape := func(r *localstack.Replica, token string) *http.Response {
			req := must(http.NewRequestWithContext(ctx, http.MethodGet, r.MetricsURL, nil))
			if token != "" {
				req.Header.Set("Authorization", "Bearer "+token)
			}
			resp := must(web.Do(req))
			DeferCleanup(resp.Body.Close)
			return resp
		}
		Expect(scrape(stack.Replicas[0], "")).To(HaveHTTPStatus(http.StatusUnauthorized))
		Expect(scrape(stack.Replicas[0], other)).To(HaveHTTPStatus(http.StatusForbidden))

		var named []string
		for _, file := range []string{"config/monitoring/alerts.yaml", "config/monitoring/dashboard.json", "docs/operations.md"} {
			found := regexp.MustCompile(`parley_\w+`).FindAllString(string(must(os.ReadFile("../../"+file))), -1)
			Expect(found).NotTo(BeEmpty(), file)
			named = append(named, found...)
		}
		Eventually(func(g Gomega) {
			var served []byte
			for _, r := range stack.Replicas {
				served = append(served, must(io.ReadAll(scrape(r, reader).Body))...)
			}
			for _, name := range named {
				g.Expect(regexp.MustCompile(`(?m)^(# TYPE )?`+name+`\b`).Match(served)).To(BeTrue(), name)
			}
		}).Should(Succeed())
	})

	It("gives Argo CD the health of each kind", func(ctx context.Context) {
		s := newScene(ctx)
		is := func(object, want string) {
			GinkgoHelper()
			Eventually(func() string { return argoHealth(must(s.admin.kubectl(ctx, "get", object, "-o=json"))) }).Should(Equal(want), object)
		}
		must(s.admin.apply(ctx, messageYAML("hello", "hello"), queueYAML("absent", "po", "")))
		s.message(ctx, "hello", "Answered=True")
		for _, object := range []string{"agentbackend/po", "session/demo", "agentqueue/demo-po", "message/hello"} {
			is(object, "Healthy")
		}
		s.await(ctx, &v1alpha1.AgentQueue{}, "absent-po", "Ready=False")
		is("agentqueue/absent-po", "Progressing")
		Expect(argoHealth(`{"metadata": {"generation": 1}}`)).To(Equal("Progressing"))

		Expect(s.admin.patch(ctx, "agentqueue/demo-po", "{hold: true, maxPending: 1}")).To(Succeed())
		is("agentqueue/demo-po", "Suspended")
		must(s.ana.apply(ctx, messageYAML("waits", "waits"), messageYAML("refused", "refused")))
		is("message/refused", "Degraded")
		Expect(s.admin.patch(ctx, "session/demo", "{state: Closed}")).To(Succeed())
		s.session(ctx, "Reopenable=True")
		is("session/demo", "Healthy")
	})

	It("traces a send as far as the call to the agent", func(ctx context.Context) {
		spans, server := &spanCollector{}, grpc.NewServer()
		collector.RegisterTraceServiceServer(server, spans)
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		go func() { _ = server.Serve(listener) }()
		DeferCleanup(server.Stop)
		replica := stack.Replicas[0]
		replica.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + listener.Addr().String(), "OTEL_BSP_SCHEDULE_DELAY=50"}
		DeferCleanup(func(ctx context.Context) error {
			replica.Env = nil
			return replica.Restart(ctx)
		})
		Expect(replica.Restart(ctx)).To(Succeed())

		s := newScene(ctx)
		app := s.direct(ctx, 0)
		must(app.Reply(ctx, must(app.Send(ctx, chat.SendRequest{Agent: "po", Text: "hello"})), nil))
		Eventually(spans.lineage).Should(ContainElement(MatchRegexp(`^chat\.\w*[sS]end\w* > turn$`)))
	})
})

// A spanCollector receives spans by OTLP.
type spanCollector struct {
	collector.UnimplementedTraceServiceServer
	spans sync.Map
}

func spanKey(trace, span []byte) string { return hex.EncodeToString(trace) + hex.EncodeToString(span) }

func (c *spanCollector) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	for _, resource := range r.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans.Store(spanKey(span.GetTraceId(), span.GetSpanId()), span)
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

// lineage lists "parent > child" for the spans of one trace.
func (c *spanCollector) lineage() (pairs []string) {
	for _, value := range c.spans.Range {
		child := value.(*tracepb.Span)
		if parent, ok := c.spans.Load(spanKey(child.GetTraceId(), child.GetParentSpanId())); ok {
			pairs = append(pairs, parent.(*tracepb.Span).GetName()+" > "+child.GetName())
		}
	}
	return pairs
}

// argoHealth runs the shipped script on an object, without the string library, which Argo CD leaves out.
func argoHealth(object string) string {
	GinkgoHelper()
	var config corev1.ConfigMap
	var scripts map[string]map[string]string
	var decoded any
	Expect(yaml.Unmarshal(must(os.ReadFile("../../config/argocd/health.yaml")), &config)).To(Succeed())
	Expect(yaml.Unmarshal([]byte(config.Data["resource.customizations"]), &scripts)).To(Succeed())
	Expect(json.Unmarshal([]byte(object), &decoded)).To(Succeed())

	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer l.Close()
	lua.OpenBase(l)
	l.SetGlobal("obj", luaValue(l, decoded))
	Expect(l.DoString(scripts["parley.dev/*"]["health.lua"])).To(Succeed())
	return l.GetField(l.Get(-1), "status").String()
}

func luaValue(l *lua.LState, value any) lua.LValue {
	table := l.NewTable()
	switch v := value.(type) {
	case string:
		return lua.LString(v)
	case float64:
		return lua.LNumber(v)
	case bool:
		return lua.LBool(v)
	case []any:
		for _, item := range v {
			table.Append(luaValue(l, item))
		}
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, luaValue(l, item))
		}
	default:
		return lua.LNil
	}
	return table
}
