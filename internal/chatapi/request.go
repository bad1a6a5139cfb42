package chatapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/access"
	"parley.dev/parley/internal/service"
)

var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
	noStore  = []string{"no-store"}
)

// A request is one HTTP request to a route, from its arrival to its answer.
type request struct {
	*Server
	w     http.ResponseWriter
	r     *http.Request
	route *route
	// ctx is the request's, with its span.
	ctx context.Context

	call     service.Call
	query    query
	bodyRead bool
	// rest is set if the answer has begun, and goes on after the use case has returned.
	rest func()
	// status is that of the answer, once it has begun.
	status int
}

func (s *Server) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q := &request{Server: s, w: w, r: r, route: &route, ctx: r.Context(), call: service.Call{
			Service:      s.Service,
			Target:       service.Target{Namespace: r.PathValue("namespace"), Resource: route.resource(), Name: r.PathValue("name"), Item: r.PathValue("id")},
			RunToken:     r.Header.Get(chat.HeaderRunToken),
			Authenticate: func(ctx context.Context) (*access.Caller, error) { return s.Service.Gate.Authenticate(ctx, r) },
		}}
		defer q.call.Memory.Release()
		began, endSpan := time.Now(), q.startSpan()
		if err := q.answer(); err != nil {
			q.fail(err)
		}
		endSpan()
		requestSeconds.WithLabelValues(route.id, strconv.Itoa(q.status)).Observe(time.Since(began).Seconds())
		if q.rest != nil {
			q.rest()
		}
	}
}

func (q *request) answer() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	answer, err := q.route.serve(q)
	if err != nil || q.rest != nil {
		return err
	}
	return q.write(q.route.status, answer)
}

// do runs a use case on the input that it reads from the request.
func (q *request) do[In, Out any](u service.UseCase[In, Out], input func(*request) (In, error)) (*Out, error) {
	return q.call.Do(q.ctx, u, func() (in In, err error) {
		if u.Timeout > writeTimeout {
			_ = http.NewResponseController(q.w).SetWriteDeadline(time.Now().Add(u.Timeout + writeTimeout))
		}
		if q.query, err = parseQuery(q.r.URL.RawQuery, q.route.query); err == nil {
			in, err = input(q)
		}
		return in, cmp.Or(err, q.query.err)
	})
}

func (q *request) write(status int, answer any) error {
	data := buffers.Get().(*bytes.Buffer)
	defer recycle(data)
	if err := encode(data, answer); err != nil {
		return err
	}
	// A write has already happened, so its answer is never refused for lack of memory.
	if q.r.Method == http.MethodGet && status < http.StatusBadRequest {
		if err := q.call.Hold(held(data)); err != nil {
			return err
		}
	}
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

// encode writes one line of JSON.
func encode(to *bytes.Buffer, v any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Errorf("encoding the answer: %w", err)
	}
	return nil
}
