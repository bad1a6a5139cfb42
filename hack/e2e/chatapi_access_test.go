package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack/controlplane"
)

// roleLadder has each role after those that it includes.
var roleLadder = []string{"none", "viewer", "developer", "maintainer", "admin"}

// leastRole is by operation. The operations come from the OpenAPI document, so a new one must be added here.
var leastRole = map[string]string{
	"getLogSession": "viewer", "getStateSession": "viewer", "getTranscriptSession": "viewer",
	"getMessage": "viewer", "getPermissions": "viewer", "heartbeat": "viewer",
	"send": "developer", "edit": "developer", "cancel": "developer", "stop": "developer", "continue": "developer",
	"decide": "developer", "offer": "developer", "accept": "developer", "decline": "developer", "upload": "developer",
	"getFileSession": "viewer", "getFileRetained": "admin",
	"eraseSession": "admin", "eraseRetained": "admin", "listLogs": "admin", "purge": "admin",
	"getLogRetained": "admin", "getStateRetained": "admin", "getTranscriptRetained": "admin",
	"getTimelineSession": "viewer", "verifySession": "viewer", "getTimelineRetained": "admin", "verifyRetained": "admin",
	"adoptLogs": "no shipped role",
	"claim":     "agent", "post": "agent",
	"report": "token", "take": "token", "finish": "token", "uploadForRun": "token", "getFileForRun": "token",
}

var _ = Describe("Access to the chat API", Label("chat"), func() {
	It("allows each role its own routes, by both ways in, and nothing in another namespace", func(ctx context.Context) {
		home, other := newScene(ctx), newScene(ctx)
		logIDs := map[*scene]string{home: home.session(ctx, "Ready").Spec.LogID, other: other.session(ctx, "Ready").Spec.LogID}
		try := func(way wayIn, op apiOperation, s *scene) string {
			path := strings.NewReplacer("{namespace}", s.namespace, "logs/{name}", "logs/"+logIDs[s], "{name}", "demo", "{id}", "none", "{file}", "none")
			return way.ask(ctx, op.method, path.Replace(op.path), strings.NewReader("{}"))
		}
		forbidden, noToken := HavePrefix("403 Forbidden"), HavePrefix("401 Unauthorized")
		// The requests are empty, so one that gets past RBAC is answered or refused, and changes nothing.
		served := MatchRegexp(`^(20[01] |400 Invalid|404 (Message|Handoff|File)NotFound|409 LogInUse)`)

		operations := apiOperations()
		Expect(operations).To(HaveLen(len(leastRole)))
		for rank, role := range append(roleLadder, "agent") {
			clusterRole := "parley-" + role
			if rank == 0 {
				clusterRole = ""
			}
			for name, way := range home.waysIn(ctx, role, clusterRole) {
				for _, op := range operations {
					Expect(leastRole).To(HaveKey(op.ID))
					want := forbidden
					elsewhere := forbidden
					switch least := leastRole[op.ID]; {
					case least == "token" && name == "direct":
						want, elsewhere = noToken, noToken
					case least == "token" && role == "agent":
						want = noToken
					case least == role, role != "agent" && slices.Contains(roleLadder[:rank+1], least):
						want = served
					}
					Expect(try(way, op, home)).To(want, "%s, %s, %s", role, name, op.ID)
					Expect(try(way, op, other)).To(elsewhere, "%s, %s, %s, elsewhere", role, name, op.ID)
				}
			}
		}

		By("not finding another namespace's log by its id")
		admin := home.waysIn(ctx, "admin", "")["direct"].client()
		Expect(errOf(admin.Log(home.namespace, logIDs[other]).Page(ctx, 0, 0))).To(beRefused(chat.NotFound))
		Expect(admin.Purge(ctx, home.namespace, logIDs[other])).To(beRefused(chat.NotFound))
		Expect(must(admin.Logs(ctx, home.namespace, "", 0)).Items).To(HaveExactElements(HaveField("LogID", logIDs[home])))
	})

	It("tells callers what they may do, before the session exists", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		can := chat.Can{Read: true, Heartbeat: true}
		Expect(must(s.person(ctx, "viewer", "parley-viewer").chat.Permissions(ctx)).Can).To(Equal(can))

		can.Send, can.Edit, can.Cancel, can.Stop, can.Continue, can.Decide, can.HandOff = true, true, true, true, true, true, true
		can.Create, can.Close, can.Hold, can.Upload = true, true, true, true
		Expect(s.ana.chat.Permissions(ctx)).To(And(HaveField("User", "ana"), HaveField("Can", can)))

		can.Reopen, can.Execute, can.Budget, can.Delete = true, true, true, true
		Expect(must(s.maintainer.chat.Permissions(ctx)).Can).To(Equal(can))

		can.Erase = true
		Expect(must(s.admin.chat.Permissions(ctx)).Can).To(Equal(can))
	})

	It("honours a role for one session only, and cuts its follower when that is taken away", func(ctx context.Context) {
		s := newScene(ctx)
		must(s.admin.apply(ctx, sessionYAML("private", "{}")))
		must(stack.Admin.Apply(ctx, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: guest, namespace: %[1]s}
rules: [{apiGroups: [chat.parley.dev], resources: [sessions/log], resourceNames: [demo], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: guest, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: guest}
subjects: [{kind: ServiceAccount, name: guest, namespace: %[1]s}]`, s.namespace)))

		var readers []*logReader
		for _, way := range s.waysIn(ctx, "guest", "") {
			demo := way.client().Session(s.namespace, "demo")
			Eventually(func() error { return errOf(demo.Page(ctx, 0, 0)) }).Should(Succeed())
			Expect(errOf(way.client().Session(s.namespace, "private").Page(ctx, 0, 0))).To(beRefused(chat.Forbidden))
			r := readLog(demo, chat.FollowOptions{})
			Eventually(r.Seqs).ShouldNot(BeEmpty())
			readers = append(readers, r)
		}
		must(stack.Admin.Kubectl(ctx, "delete", "rolebinding", "guest", "--namespace", s.namespace))
		for _, r := range readers {
			Eventually(r.Err).Should(beRefused(chat.Forbidden))
		}
	})

	It("takes identity only from the API server's proxy or a token for Parley", func(ctx context.Context) {
		s := newScene(ctx)
		path, viewer := s.chatPath("/permissions"), s.waysIn(ctx, "app", "parley-viewer")
		forged := []string{"X-Remote-User", "admin", "X-Remote-Group", "system:masters"}

		// A client certificate that the cluster trusts, and with the proxy's own name, but not from the proxy's CA.
		config := rest.CopyConfig(must(stack.User("front-proxy-client")).Config)
		config.CAData, config.CAFile, config.ServerName = stack.CA, "", ""
		for what, way := range map[string]wayIn{
			"no credential":              {stack.Replicas[1].URL, &http.Client{Transport: stack.Transport()}},
			"a made-up token":            s.directWith("made-up"),
			"a token for the API server": s.directWith(must(stack.Token(ctx, s.namespace, "app"))),
			"a user's certificate":       {stack.Replicas[1].URL, must(rest.HTTPClientFor(config))},
		} {
			Expect(way.ask(ctx, http.MethodGet, path, nil, forged...)).To(HavePrefix("401 Unauthorized"), what)
		}
		for name, way := range viewer {
			Expect(way.ask(ctx, http.MethodGet, path, nil, forged...)).To(And(
				ContainSubstring(`"user":%q`, controlplane.ServiceAccountUser(s.namespace, "app")),
				ContainSubstring(`"send":false`), Not(ContainSubstring("system:masters"))), name)
		}
	})

	It("keeps an application's end users apart from each other, and from the cluster's users", func(ctx context.Context) {
		s := newScene(ctx)
		s.busy(ctx)
		app := s.direct(ctx, 0)
		must(s.ana.send(ctx, "own", "mine"))
		must(app.Send(ctx, chat.SendRequest{Agent: "po", ID: "theirs", Text: "hers", OnBehalfOf: "ana"}))

		Expect(errOf(app.Cancel(ctx, "own", "ana"))).To(beRefused(chat.NotSender))
		Expect(errOf(s.ana.chat.Cancel(ctx, "theirs", ""))).To(beRefused(chat.NotSender))
		Expect(errOf(app.Cancel(ctx, "theirs", "bob"))).To(beRefused(chat.NotSender))
		Expect(app.Cancel(ctx, "theirs", "ana")).To(HaveField("Fate.Phase", chat.Cancelled))
	})
})
