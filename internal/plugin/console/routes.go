package console

import (
	"context"
	"net/http"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/plugin/content"
)

// routes are all that the page can ask for. Each makes its own request to the cluster, in the
// console's namespace: no path, header or body is passed through as it came.
func (s *server) routes() http.Handler {
	const session = "/api/sessions/{session}"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+session+"/live", s.live)
	for pattern, e := range map[string]endpoint{
		"GET /api/overview":            s.overview,
		"GET " + session + "/entries":  s.entries,
		"GET " + session + "/replay":   s.replay,
		"GET " + session + "/timeline": s.timeline,

		"POST " + session + "/messages":             forward(s, (*chat.Session).Send),
		"PATCH " + session + "/messages/{id}":       withBody(s.edit),
		"DELETE " + session + "/messages/{id}":      s.cancel,
		"POST " + session + "/stop":                 forward(s, (*chat.Session).Stop),
		"POST " + session + "/continue":             forward(s, (*chat.Session).Continue),
		"POST " + session + "/decision":             forward(s, (*chat.Session).Decide),
		"POST " + session + "/handoffs":             forward(s, (*chat.Session).Offer),
		"POST " + session + "/handoffs/{id}/accept": s.accept,
		"POST " + session + "/erasures":             forward(s, (*chat.Session).Erase),

		"POST /api/sessions":          withBody(s.create),
		"POST " + session + "/agents": withBody(s.addAgents),
		"POST " + session + "/close":  s.close,
		"POST " + session + "/reopen": s.reopen,
		"POST " + session + "/budget": withBody(s.setBudget),
		"POST " + session + "/hold":   withBody(s.hold),

		"/": func(*http.Request) (any, error) {
			return nil, refuse(http.StatusNotFound, chat.NotFound, "the console has no such request")
		},
	} {
		mux.Handle(pattern, e)
	}
	return mux
}

func (s *server) session(r *http.Request) *chat.Session {
	return s.chat.Session(s.namespace, r.PathValue("session"))
}

// forward makes an endpoint of a call to the chat API.
func forward[Body, Answer any](s *server, call func(*chat.Session, context.Context, Body) (Answer, error)) endpoint {
	return withBody(func(r *http.Request, body Body) (any, error) { return call(s.session(r), r.Context(), body) })
}

// edit changes only the text, which is all of a message that the page has.
func (s *server) edit(r *http.Request, body chat.EditRequest) (any, error) {
	before, err := s.session(r).Message(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return s.session(r).Edit(r.Context(), r.PathValue("id"), content.WithText(&before.Payload, body.Text))
}

func (s *server) cancel(r *http.Request) (any, error) {
	return s.session(r).Cancel(r.Context(), r.PathValue("id"), "")
}

func (s *server) accept(r *http.Request) (any, error) {
	return s.session(r).Accept(r.Context(), r.PathValue("id"), "")
}

func (s *server) close(r *http.Request) (any, error) {
	return s.resources.Close(r.Context(), r.PathValue("session"), v1alpha1.StateClosed)
}

func (s *server) reopen(r *http.Request) (any, error) {
	return s.resources.Reopen(r.Context(), r.PathValue("session"))
}
