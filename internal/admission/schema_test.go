package admission_test

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	addressed = "session: s, agent: po"
	webhook   = `webhook: {url: "http://a.invalid"}`
)

var _ = DescribeTable("a bad manifest is told why",
	func(ctx context.Context, kind, spec, why string) {
		Expect(root.Create(ctx, manifest(kind, "{"+spec+"}"), client.DryRunAll)).To(MatchError(ContainSubstring(why)))
	},
	func(kind, spec, _ string) string { return kind + " " + spec[:min(len(spec), 90)] },
	Entry(nil, "Message", addressed+", text: yes", "spec.text must be a string, but YAML read it as a boolean"),
	Entry(nil, "Message", addressed+", text: hei, language: no", "spec.language must be a string, but YAML read it as a boolean"),
	Entry(nil, "Message", addressed+", text: 42", "YAML read it as a number; put the value in quotes"),
	Entry(nil, "Message", addressed+", text: {note: this}", "YAML read it as a map"),
	Entry(nil, "Message", addressed+`, text: hi, cancelled: "true"`, "spec.cancelled must be true or false, without quotes"),
	Entry(nil, "AgentQueue", addressed+`, maxPending: "5"`, "spec.maxPending must be a whole number"),
	Entry(nil, "AgentQueue", addressed+", debounce: 2s", "spec.debounce cannot be this string"),
	Entry(nil, "Message", addressed+`, text: " \n"`, "text is blank"),
	Entry(nil, "Message", addressed+", text: "+strings.Repeat("é", 128<<10+1), "the limit is 256 KiB"),
	Entry(nil, "Message", addressed+", text: "+strings.Repeat("<", 256<<10), "send it with the chat API"),
	Entry(nil, "Message", addressed+", text: hi, language: Portuguese please", "not a language tag"),
	Entry(nil, "Message", addressed+", text: hi, command: review, interrupt: true", "a command cannot interrupt"),
	Entry(nil, "Message", "agent: po, text: hi", "spec.session: Required"),
	Entry(nil, "Message", "session: a/b, agent: po, text: hi", "spec.session: Invalid value"),
	Entry(nil, "Message", "session: s, agent: PO, text: hi", "lower-case"),
	Entry(nil, "Session", "idleTimeout: 2d", "a day is 24h"),
	Entry(nil, "Session", "idleTimeout: 0s", "must be a duration above zero"),
	Entry(nil, "Session", "idleTimeout: -5m", "must be a duration above zero"),
	Entry(nil, "Session", "heartbeatTimeout: 99999999999h", "must be a duration above zero"),
	Entry(nil, "Session", "heartbeatTimeout: 30", "spec.heartbeatTimeout must be a duration with its unit"),
	Entry(nil, "Session", "state: closed", `supported values: "Active", "Closed", "Aborted"`),
	Entry(nil, "Session", "logID: mine", "must be a UUID"),
	Entry(nil, "Session", "tokenBudget: -1", "greater than or equal to 1"),
	Entry(nil, "Session", "forkFrom: {seq: 1}", "spec.forkFrom.session: Required"),
	Entry(nil, "AgentQueue", addressed+", maxPending: 11", "less than or equal to 10"),
	Entry(nil, "AgentQueue", addressed+", debounce: {quiet: 5s, maxWait: 1s}", "maxWait must be at least as long as quiet"),
	Entry(nil, "AgentQueue", addressed+", debounce: {quiet: soon, maxWait: 1s}", "must be a duration above zero"),
	Entry(nil, "AgentBackend", "historyBytes: 0", "exactly one of"),
	Entry(nil, "AgentBackend", webhook+`, a2a: {url: "http://a.invalid"}`, "exactly one of"),
	Entry(nil, "AgentBackend", `webhook: {url: "po.agents:8080"}`, "must be an http:// or https:// URL"),
	Entry(nil, "AgentBackend", `webhook: {url: "https://ana:secret@a.invalid/"}`, "no user name or password"),
)

var _ = DescribeTable("a good manifest is stored as it was written",
	func(ctx context.Context, kind, spec string) {
		written := manifest(kind, "{"+spec+"}")
		stored := written.DeepCopy()
		Expect(root.Create(ctx, stored, client.DryRunAll)).To(Succeed())
		for field, value := range written.Object["spec"].(map[string]any) {
			Expect(stored.Object["spec"]).To(HaveKeyWithValue(field, value))
		}
	},
	func(kind, spec string) string { return kind + " " + spec[:min(len(spec), 90)] },
	Entry(nil, "Message", addressed+`, text: "yes", language: pt_BR`),
	Entry(nil, "Message", addressed+`, text: "a\0b", language: PT-br, cancelled: false`),
	Entry(nil, "Message", addressed+", text: "+strings.Repeat("a", 256<<10)),
	Entry(nil, "Session", "idleTimeout: 1h30m, heartbeatTimeout: 1.5s"),
	Entry(nil, "AgentBackend", webhook+", historyBytes: 0, turnTimeout: 10m"),
)

var _ = DescribeTable("a field that cannot change",
	func(ctx context.Context, kind, spec, change string) {
		object := create(ctx, root, manifest(kind, "{"+strings.Replace(spec, "session: s", "session: "+unique("s").Name, 1)+"}"))
		field, _, _ := strings.Cut(change, ":")
		Expect(root.change(ctx, object, "{"+change+"}")).To(MatchError(MatchRegexp(`spec\.%s: .*is immutable`, field)))
	},
	func(kind, _, change string) string { return kind + " " + change },
	Entry(nil, "Session", "", "type: Advisory"),
	Entry(nil, "Session", "", "project: shop"),
	Entry(nil, "Session", "project: shop", "project: null"),
	Entry(nil, "Session", "", "forkFrom: {session: other, seq: 1}"),
	Entry(nil, "Session", "", "logID: 00000000-0000-4000-8000-000000000000"),
	Entry(nil, "AgentQueue", addressed, "session: other"),
	Entry(nil, "AgentQueue", addressed, "agent: other"),
	Entry(nil, "Message", addressed+", text: hi", "text: bye"),
	Entry(nil, "Message", addressed+", text: hi", "session: other"),
	Entry(nil, "Message", addressed+", text: hi", "language: en"),
	Entry(nil, "Message", addressed+", text: hi", "command: review"),
	Entry(nil, "Message", addressed+", text: hi", "interrupt: true"),
)

var _ = It("admits every sample", func(ctx context.Context) {
	Expect(root.Kubectl(ctx, "apply", "--dry-run=server", "--recursive", "-f", mustAbs("../../config/samples/backends"),
		"-f", mustAbs("../../config/samples/quickstart"), "-f", mustAbs("../../config/samples/controls.yaml"),
		"-f", mustAbs("../../config/samples/parts.yaml"))).
		To(ContainSubstring("message.parley.dev/hello created"))
})

var _ = It("gives each role all that the one before has", func(ctx context.Context) {
	var before rbacv1.ClusterRole
	for _, name := range []string{"parley-viewer", "parley-developer", "parley-maintainer", "parley-admin"} {
		var role rbacv1.ClusterRole
		Expect(root.Get(ctx, client.ObjectKey{Name: name}, &role)).To(Succeed())
		Expect(role.Rules).To(ContainElements(before.Rules), name)
		Expect(len(role.Rules)).To(BeNumerically(">", len(before.Rules)), name)
		before = role
	}
})

func mustAbs(path string) string {
	GinkgoHelper()
	abs, err := filepath.Abs(path)
	Expect(err).NotTo(HaveOccurred())
	return abs
}
