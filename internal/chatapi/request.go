package chatapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/chatapi/access"
	"parley.dev/parley/internal/conversation"
)

var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
	noStore  = []string{"no-store"}
)

// A request is one call to a route, from its arrival to its answer.
type request struct {
	*Server
	w http.ResponseWriter
	r *http.Request
	// ctx ends at workTimeout.
	ctx context.Context

	// action holds the namespace, and the name of the session or the id of the log.
	action access.Action
	caller *access.Caller
	query  query

	bodyRead  bool
	bodyBytes int64
	// stream is set by a handler whose answer goes on after the request's own work is over.
	stream func()
	// status is that of the answer, once it has begun.
	status int
}

func (s *Server) serve(route route) http.HandlerFunc {
	action := route.action()
	return func(w http.ResponseWriter, r *http.Request) {
		q := &request{Server: s, w: w, r: r, ctx: r.Context(), action: action}
		q.action.Namespace, q.action.Name = r.PathValue("namespace"), r.PathValue("name")
		began, endSpan := time.Now(), q.startSpan(&route)
		if err := q.answer(&route); err != nil {
			q.fail(err)
		}
		endSpan()
		requestSeconds.WithLabelValues(route.id, strconv.Itoa(q.status)).Observe(time.Since(began).Seconds())
		if q.stream != nil {
			q.stream()
		}
	}
}

// answer takes the steps in the order of the rules: permission, then shape, then the session.
func (q *request) answer(route *route) (err error) {
	if !q.requests.take(1) {
		return errTooManyRequests
	}
	ctx, cancel := context.WithTimeout(q.ctx, workTimeout)
	defer func() {
		cancel()
		q.requests.give(1)
		q.bodies.give(q.bodyBytes)
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	q.ctx = ctx

	if err := q.admit(ctx); err != nil {
		return err
	}
	if q.query, err = parseQuery(q.r.URL.RawQuery, route.query); err != nil {
		return err
	}
	answer, err := route.serve(q)
	if err != nil || answer == nil {
		return err
	}
	return q.write(route.status, answer)
}

// admit finds out who is calling and checks that they may.
func (q *request) admit(ctx context.Context) (err error) {
	if q.caller, err = q.gate.Authenticate(ctx, q.r); err != nil {
		return err
	}
	if !couldBeName(q.action.Namespace) || !couldBeName(q.action.Name) {
		return refuse(chat.NotFound, "nothing can have such a name")
	}
	allowed, err := q.gate.Allows(ctx, q.caller, q.action)
	switch {
	case err != nil:
		return err
	case !allowed:
		return refuse(chat.Forbidden, "user %q cannot %s", q.caller.GetName(), q.action)
	case len(q.Namespaces) > 0 && !slices.Contains(q.Namespaces, q.action.Namespace):
		return refuse(chat.NotFound, "Parley does not serve the namespace %q; see --watch-namespaces", q.action.Namespace)
	}
	return nil
}

// couldBeName bounds what a path can put into a cache or a request to the API server.
func couldBeName(name string) bool {
	return len(name) <= conversation.MaxNameBytes && len(content.IsPathSegmentName(name)) == 0
}

// actor is the caller, speaking for one of its own end users if it names one.
func (q *request) actor(onBehalfOf string) conversation.Actor {
	actor := conversation.User(q.caller.GetName())
	actor.OnBehalfOf = onBehalfOf
	return actor
}

// untilDone is the context for work on a whole log, which may take long and goes on if the caller leaves.
func (q *request) untilDone() (context.Context, context.CancelFunc) {
	_ = http.NewResponseController(q.w).SetWriteDeadline(time.Now().Add(wholeLogTimeout + writeTimeout))
	return context.WithTimeout(context.WithoutCancel(q.ctx), wholeLogTimeout)
}

func (q *request) write(status int, answer any) error {
	data := buffers.Get().(*bytes.Buffer)
	defer recycle(data)
	if err := encode(data, answer); err != nil {
		return err
	}
	release, err := q.holdAnswer(data)
	if err != nil {
		return err
	}
	defer release()
	q.w.Header()["Content-Length"] = []string{strconv.Itoa(data.Len())}
	q.begin(status, jsonType)
	_, _ = q.w.Write(data.Bytes()) // A caller who has left cannot be told.
	return nil
}

func (q *request) begin(status int, contentType []string) {
	q.abandonBody()
	header := q.w.Header()
	header["Content-Type"], header["X-Content-Type-Options"], header["Cache-Control"] = contentType, noSniff, noStore
	q.status = status
	q.w.WriteHeader(status)
}

// holdAnswer counts a large answer against the server's limit for as long as it is being written.
func (s *Server) holdAnswer(data *bytes.Buffer) (release func(), err error) {
	size := int64(data.Len())
	switch {
	case size <= smallAnswer:
		return func() {}, nil
	case !s.answers.take(size):
		return nil, errTooManyAnswers
	}
	return func() { s.answers.give(size) }, nil
}

// encode writes one line of JSON.
func encode(to *bytes.Buffer, v any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Errorf("encoding the answer: %w", err)
	}
	return nil
}
