//go:build interop

package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack"
	"parley.dev/parley/hack/localstack/controlplane"
	"parley.dev/parley/hack/localstack/process"
)

const studioNamespace = "shop"

// A studio is a stack, a browser, and `kubectl parley console` running for each of four people.
type studio struct {
	*WithT
	t       *testing.T
	stack   *localstack.Stack
	browser *rod.Browser
	agent   *scriptedAgent
	plugin  string
	// ana is a developer and bob a maintainer.
	ana, bob, admin, viewer *consoleUser
}

type consoleUser struct {
	*controlplane.User
	// address is what the console printed.
	address string
	console *process.Process
}

func TestConsoleInterop(t *testing.T) {
	s := newStudio(t)
	// This one goes first and alone, because it looks at the whole list.
	t.Run("sessions", func(t *testing.T) { s.in(t).listsAndCreatesSessions() })
	for _, c := range []struct {
		name string
		test func(*studio)
	}{
		{"heartbeats", (*studio).sendsHeartbeats},
		{"queue", (*studio).queuesWhileAnAgentWorks},
		{"refusal", (*studio).givesARefusedDraftBack},
		{"approval and handoff", (*studio).decidesAndHandsOff},
		{"close and reopen", (*studio).closesAndReopens},
		{"stop, continue and interrupt", (*studio).stopsContinuesAndInterrupts},
		{"hold, expiry and budget", (*studio).holdsExpiresAndBudgets},
		{"erase and fork", (*studio).erasesAndForks},
		{"attachments, steps and replacing", (*studio).showsAttachments},
		{"timeline", (*studio).replays},
		{"markup", (*studio).showsMarkupAsText},
		{"keyboard, schemes and phone", (*studio).suitsEveryUser},
		{"failing agent", (*studio).showsAnAgentsTrouble},
		{"lost connection", (*studio).catchesUp},
		{"two tabs, and leaving", (*studio).keepsWhatIsUnsent},
		{"slow opening", (*studio).leavesTheKeyboardAlone},
		{"long log", (*studio).opensALongLog},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(s.in(t))
		})
	}
}

// in returns the studio as a subtest uses it.
func (s *studio) in(t *testing.T) *studio {
	own := *s
	own.WithT, own.t = patiently(t), t
	return &own
}

func newStudio(t *testing.T) *studio {
	s := &studio{WithT: patiently(t), t: t, agent: newAgent()}
	var err error
	s.stack, err = localstack.Start(t.Context(), localstack.Options{})
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.stack.Logs())
		}
		s.Expect(s.stack.Close()).To(Succeed())
	})
	s.plugin, err = localstack.Build(t.Context(), "cmd/kubectl-parley")
	s.Expect(err).NotTo(HaveOccurred())
	s.browser = startChromium(t)

	t.Cleanup(s.agent.CloseClientConnections)
	s.ana, s.bob = s.join("ana", "parley-developer"), s.join("bob", "parley-maintainer")
	s.admin, s.viewer = s.join("admin", "parley-admin"), s.join("viewer", "parley-viewer")
	backend := func(name, fields string) string {
		return manifest("AgentBackend", name, fmt.Sprintf("{webhook: {url: %q}, %s}", s.agent.URL, fields))
	}
	s.apply(backend("architect", ""), backend("planner", ""), backend("qa", "requiresHandoff: true"))
	return s
}

func (s *studio) join(name, role string) *consoleUser {
	user, err := s.stack.UserWithRole(s.t.Context(), name, studioNamespace, role)
	s.Expect(err).NotTo(HaveOccurred())
	return s.serve(user)
}

func (s *studio) serve(user *controlplane.User, flags ...string) *consoleUser {
	console := &process.Process{
		Name: "console", Path: s.plugin, Env: []string{"KUBECONFIG=" + user.Kubeconfig},
		Args: append([]string{"console", "--no-browser"}, flags...),
	}
	return &consoleUser{user, startAndRead(s.t, console, `http://127\.0\.0\.1:\d+/#\S+\n`), console}
}

func (s *studio) apply(manifests ...string) {
	s.t.Helper()
	s.Expect(s.admin.Apply(s.t.Context(), strings.Join(manifests, "---\n"))).Error().NotTo(HaveOccurred())
}

// start makes a session in which planner, its queue having any further fields, is the only agent.
func (s *studio) start(session, spec, queueFields string) {
	s.t.Helper()
	s.apply(sessionYAML(session, spec), queueYAML(session, "planner", queueFields))
}

// open shows a session to a user, once it has an agent.
func (s *studio) open(u *consoleUser, session string) *tab {
	s.t.Helper()
	b := openTab(s.t, s.browser, u.address+"&session="+session)
	b.sees(".recipient")
	return b
}

func (s *studio) chatAs(u *controlplane.User, session string) *chat.Session {
	client, err := chat.ForConfig(u.Config)
	s.Expect(err).NotTo(HaveOccurred())
	return client.Session(studioNamespace, session)
}

// send says something to planner from outside the console.
func (s *studio) send(u *consoleUser, session string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.Expect(s.chatAs(u.User, session).Send(s.t.Context(), chat.SendRequest{Agent: "planner", Text: text})).Error().NotTo(HaveOccurred())
	}
}

// call waits for an agent's nth call in a session, counting from 1.
func (s *studio) call(session, agent string, n int) *agentCall {
	s.t.Helper()
	var calls []*agentCall
	s.Eventually(func() int {
		calls = slices.DeleteFunc(s.agent.Calls(), func(c *agentCall) bool { return c.Session != session || c.Agent != agent })
		return len(calls)
	}).Should(BeNumerically(">=", n), "calls to %s in %s", agent, session)
	return calls[n-1]
}

// textsRead returns those of the messages that a call reads.
func textsRead(c *agentCall) (texts []string) {
	for _, m := range c.Messages {
		texts = append(texts, m.Text)
	}
	return texts
}
