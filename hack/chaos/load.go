package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
	"parley.dev/parley/hack/localstack"
)

// queueSpecs are dealt out to the queues in turn. Their number is odd, so each meets both agents.
var queueSpecs = []string{
	`"batch": "All"`,
	`"batch": "SameSender"`,
	`"batch": "One", "maxPending": 4`,
	`"debounce": {"quiet": "100ms", "maxWait": "400ms"}`,
	`"pendingTimeout": "500ms", "approvalTimeout": "200ms"`,
}

// load is the clients. They all act as one application, which reaches Parley by every route.
type load struct {
	options
	// routes are the replicas, and last the API server.
	routes []route
	kube   *http.Client
	server string

	acknowledged atomic.Int64
	// lastSent is when a client began the send that was acknowledged last.
	lastSent atomic.Pointer[time.Time]
	// safeSince is the time since which no acknowledged write can be lost. It is nil while one can.
	safeSince atomic.Pointer[time.Time]
	began     time.Time
	// ending tells the clients to start nothing more. What they have started, they see through.
	ending context.Context
	// following outlasts the clients, so that the followers can read each log to its end.
	following context.Context

	mu       sync.Mutex
	sessions []*session
}

// A route is one way to the chat API, with the Go client or without.
type route struct {
	chat *chat.Client
	http *http.Client
	url  string
}

// A session is what its clients have asked and been told.
type session struct {
	name, source string
	// newest is a seq that the log is known to have, and that no rewind can take.
	newest   atomic.Int64
	follower follower

	mu       sync.Mutex
	requests []history.Request
}

// newLoad opens the sessions, and follows each until ctx ends.
func newLoad(ctx context.Context, stack *localstack.Stack, agentURL string, o options) (*load, error) {
	l := &load{options: o, server: stack.Admin.Config.Host, following: ctx}
	l.safeSince.Store(new(time.Now()))
	if err := l.connect(ctx, stack); err != nil {
		return nil, err
	}
	for _, agent := range agentNames {
		spec := fmt.Sprintf(`"webhook": {"url": %q}, "turnTimeout": "3s", "historyBytes": 400`, agentURL)
		if err := l.create(ctx, "AgentBackend", agent, spec); err != nil {
			return nil, err
		}
	}
	if err := l.create(ctx, "AgentBackend", workerBackend, workerSpec); err != nil {
		return nil, err
	}
	for i := range o.sessions {
		if err := l.open(ctx, &session{name: fmt.Sprint("s", i)}, ""); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *load) connect(ctx context.Context, stack *localstack.Stack) error {
	token, err := stack.ChatToken(ctx, "app", namespace, "parley-admin")
	if err != nil {
		return err
	}
	if _, err := stack.ChatToken(ctx, "app", namespace, "parley-agent"); err != nil { // for posts
		return err
	}
	app, err := stack.ServiceAccount(ctx, namespace, "app")
	if err != nil {
		return err
	}
	if l.kube, err = rest.HTTPClientFor(app.Config); err != nil {
		return err
	}
	for _, replica := range stack.Replicas {
		direct, err := chat.Direct(chat.Endpoint{URLs: []string{replica.URL}, CA: stack.CA, Token: token})
		if err != nil {
			return err
		}
		plain := &http.Client{Transport: transport.NewBearerAuthRoundTripper(token, stack.Transport())}
		l.routes = append(l.routes, route{direct, plain, replica.URL})
	}
	l.routes = append(l.routes, route{chat.New(l.kube, l.server), l.kube, l.server})
	for _, route := range l.routes {
		route.chat.RetryFor = 0 // the history has to know of every attempt
	}
	return nil
}

// open creates a session and its queues.
func (l *load) open(ctx context.Context, s *session, spec string) error {
	if err := l.create(ctx, "Session", s.name, spec); err != nil {
		return err
	}
	l.mu.Lock()
	dealt := len(l.sessions) * len(agentNames)
	l.sessions = append(l.sessions, s)
	l.mu.Unlock()
	go s.follower.follow(l.following, l.routes, s.name, rand.New(rand.NewPCG(^l.seed, uint64(dealt))))
	for i, agent := range agentNames {
		spec := fmt.Sprintf(`"session": %q, "agent": %q, %s`, s.name, agent, l.queueSpec(dealt+i))
		if err := l.create(ctx, "AgentQueue", s.name+"-"+agent, spec); err != nil {
			return err
		}
	}
	return nil
}

// queueSpec gives the workers a third of the queues. A run that counts their turns gives them eight in
// nine, and most of those make a turn of each message.
func (l *load) queueSpec(number int) string {
	spec := queueSpecs[number%len(queueSpecs)]
	switch {
	case l.workerTurns > 0 && number%9 > 2:
		spec = `"batch": "One"`
	case l.workerTurns > 0 && number%9 > 0, number%3 == 2:
	default:
		return spec
	}
	return fmt.Sprintf(`"backend": %q, %s`, workerBackend, spec)
}

func (l *load) all() []*session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.sessions)
}

// during keeps the load up until faults has returned, and the messages and the duration are reached.
func (l *load) during(ctx context.Context, faults func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	ending, end := context.WithCancel(ctx)
	defer end()
	l.began, l.ending = time.Now(), ending
	for i, s := range l.all() {
		for j, name := range []string{"ana", "bob"} {
			group.Go(func() error { return l.newClient(s, name, 3*i+j).talk(ctx, -1) })
		}
		group.Go(func() error { return l.newClient(s, "keeper", 3*i+2).keep(ctx, i) })
	}
	group.Go(func() error {
		defer end()
		if err := faults(ctx); err != nil {
			return err
		}
		pause(ctx, l.duration-time.Since(l.began))
		return awaitCount(ctx, "message is acknowledged", &l.acknowledged, l.messages)
	})
	return group.Wait()
}

// awaitCount waits until a count is reached, for as long as it keeps rising.
func awaitCount(ctx context.Context, what string, count *atomic.Int64, want int) error {
	for n := count.Load(); n < int64(want); n = count.Load() {
		err := persist(ctx, func(context.Context, int) error {
			if count.Load() == n {
				return fmt.Errorf("no %s any more, after %d", what, n)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *load) countAcknowledged(s *session, send history.Request) {
	l.acknowledged.Add(1)
	l.lastSent.Store(&send.Began)
	if since := l.safeSince.Load(); since != nil && send.Began.After(*since) {
		s.newest.Store(send.Seq)
	}
}

// ahead reports whether more messages have been acknowledged than are due by now.
func (l *load) ahead() bool {
	return l.workerTurns == 0 && float64(l.acknowledged.Load()) > float64(l.messages)*time.Since(l.began).Seconds()/l.duration.Seconds()
}

func (l *load) newClient(s *session, name string, number int) *client {
	return &client{load: l, session: s, user: s.name + "-" + name, rand: rand.New(rand.NewPCG(l.seed, uint64(2+number)))}
}
