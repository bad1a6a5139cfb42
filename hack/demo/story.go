package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"parley.dev/parley/hack/localstack"
	"parley.dev/parley/hack/localstack/controlplane"
)

const namespace = "default"

type story struct {
	stage
	stack                *localstack.Stack
	ana, bob, maintainer *controlplane.User
}

func newStory(ctx context.Context, stack *localstack.Stack) *story {
	s := &story{ctx: ctx, stack: stack}
	var errs [3]error
	s.ana, errs[0] = stack.UserWithRole(ctx, "ana", namespace, "parley-developer")
	s.bob, errs[1] = stack.UserWithRole(ctx, "bob", namespace, "parley-developer")
	s.maintainer, errs[2] = stack.UserWithRole(ctx, "maintainer", namespace, "parley-maintainer")
	s.err = errors.Join(errs[:]...)
	return s
}

func message(name, text string) string {
	return fmt.Sprintf(`apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: %s}
spec: {session: demo, agent: po, text: %s}
`, name, text)
}

func (s *story) setUp() {
	s.say("An admin says how to reach an agent. Ana, a developer, opens a session with it.")
	s.kubectl(s.stack.Admin, "create", "secret", "generic", "po", "--from-literal=key="+s.stack.DemoAgent.Secret)
	s.apply(s.stack.Admin, fmt.Sprintf(`apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata: {name: po}
spec:
  webhook: {url: "%s/turn", signingSecretRef: {name: po, key: key}}
`, s.stack.DemoAgent.URL))
	s.apply(s.ana, `apiVersion: parley.dev/v1alpha1
kind: Session
metadata: {name: demo}
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata: {name: demo-po}
spec: {session: demo, agent: po}
`)
}

func (s *story) slowTurn() {
	s.say("Her first message starts a turn, and the agent takes its time.")
	s.apply(s.ana, message("think", "slow 10m"))
	s.wait(s.ana, "condition=Busy", "agentqueue/demo-po")
}

func (s *story) overflow() {
	s.say("She sends twelve more. Ten queue in the order she wrote them, and two are refused.")
	s.kubectl(s.ana, "apply", "-f", "hack/demo/twelve.yaml").shows(12, "created$")
	s.wait(s.ana, "jsonpath={.status.phase}", "-f", "hack/demo/twelve.yaml")
	table := s.kubectl(s.ana, "get", "messages", "--sort-by=.spec.stamp.at").shows(2, `Refused +QueueFull`)
	for i, name := range strings.Fields("one two three four five six seven eight nine ten") {
		table.shows(1, fmt.Sprintf(`^%s .* Queued +%d `, name, i+1))
	}
}

func (s *story) cancel() {
	s.say("Bob tries to cancel one of them. Only its sender can.")
	s.refused(s.bob, "delete", "message", "three").shows(1, `\(NotSender\)`)
	s.kubectl(s.ana, "patch", "message", "three", "--type=merge", "-p", `{"spec":{"cancelled":true}}`)
	s.wait(s.ana, "jsonpath={.status.pending}=9", "agentqueue/demo-po")
}

func (s *story) oneTurn() {
	s.say("The slow turn ends. The agent reads the other nine as one turn, with nobody having to ask again.")
	s.do(s.stack.DemoAgent.Release)
	s.wait(s.ana, "condition=Answered", "message/ten")
	s.reply("ten").shows(1, "^I read 9 messages in one turn: one, two, four, five, six, seven, eight, nine, ten$")
}

func (s *story) crash() {
	s.say("Another slow turn, and a message from Bob behind it.")
	s.apply(s.ana, message("think-again", "slow 10m"))
	s.apply(s.bob, message("behind", "Do not lose this"))
	s.wait(s.bob, "jsonpath={.status.phase}=Queued", "message/behind")

	s.killManager()
	s.say("When the dead runner's lease runs out, its turn is recorded as interrupted, never redone. Bob's message goes next.")
	s.wait(s.bob, "condition=Finished", "message/behind", "message/think-again")
	s.kubectl(s.bob, "get", "messages", "think-again", "behind").
		shows(1, `^think-again .* Failed +3 `).shows(1, `^behind .* Answered +4 `)
	s.reply("behind").shows(1, "^You said: Do not lose this$")
}

func (s *story) survive() {
	s.say("A turn can also outlive Parley. This time the agent answers 202, and reports by callback.")
	s.apply(s.ana, message("job", "background 10m"))
	s.wait(s.ana, `jsonpath={.status.conditions[?(@.type=="Busy")].message}=turn 5 is open, and its agent reports by callback`, "agentqueue/demo-po")
	s.killManager()
	s.say("The turn is still open, and Ana steers it. Then it ends, with its whole reply.")
	s.apply(s.ana, message("hint", "Use the other branch, steer: true"))
	s.wait(s.ana, "jsonpath={.status.phase}=Delivered", "message/hint")
	s.do(s.stack.DemoAgent.Release)
	s.wait(s.ana, "condition=Answered", "message/job", "message/hint")
	s.reply("job").shows(1, `^Working\.+ I heard: Use the other branch\.+ Done\.$`)
}

func (s *story) killManager() {
	manager := s.stack.Replicas[0]
	s.say("The manager is killed (kill -9 %d) and started again.", manager.PID())
	s.do(func(ctx context.Context) error {
		manager.Kill()
		return manager.Start(ctx)
	})
}

func (s *story) closeAndReopen() {
	s.say("Ana closes the session.")
	s.kubectl(s.ana, "patch", "session", "demo", "--type=merge", "-p", `{"spec":{"state":"Closed"}}`)
	s.wait(s.ana, "jsonpath={.status.phase}=Closed", "session/demo")

	s.say("A developer may not reopen it. A maintainer may.")
	reopen := []string{"patch", "session", "demo", "--type=merge", "-p", `{"spec":{"state":"Active","reopenCount":1}}`}
	s.refused(s.ana, reopen...).shows(1, `Forbidden.*reopen`)
	s.kubectl(s.maintainer, reopen...)
	s.wait(s.ana, "condition=Active", "session/demo")
	s.kubectl(s.ana, "get", "sessions").shows(1, `^demo .* Active +2 `)
}

func (s *story) log() {
	s.say("The log, in Postgres, has all of it.")
	s.kubectl(s.ana, "parley", "log", "demo").
		shows(5, "chat.message_delivered").shows(4, "agent.response").shows(1, "chat.message_taken").shows(2, "QueueFull").
		shows(1, "chat.message_cancelled").shows(1, "TurnInterrupted").shows(1, "session.closed").shows(1, "session.reopened")
}

func (s *story) reply(message string) output {
	return s.kubectl(s.ana, "get", "message", message, "-o", "jsonpath={.status.reply}")
}
