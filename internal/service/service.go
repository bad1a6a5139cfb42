// Package service holds Parley's use cases: send, stop, read and so on. Each is written once, with
// its access check, its limits and its wait for the log to catch up with the objects. A protocol such
// as HTTP only translates. The rules are in package conversation.
//
// usecases.go lists them, and call.go has the steps that every one takes.
package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/access"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/tenancy"
)

// Options are what a Service works with.
type Options struct {
	Engine    *engine.Engine
	Store     *eventlog.Store
	Drafts    *draft.Hub
	Files     *files.Store
	Callbacks *callback.Issuer
	Binder    *tenancy.Binder
	Gate      *access.Gate
	Find      kube.Finder
	// Memory is what calls are counted against, and Bulk paces those that are large.
	Memory *quota.Pool
	Bulk   *quota.Pacer

	// Namespaces are those that the manager watches. Empty means all.
	Namespaces []string
	// ReopenWindow is how long after a close a session can be reopened. 0 means for ever.
	ReopenWindow time.Duration
}

// A Service runs use cases. Every replica has one.
type Service struct {
	Options
	lookups *quota.Pool
	// claimedFrom has the UID of each AgentBackend, by its key, since whose creation the namespace's logs have been bound.
	claimedFrom sync.Map
}

// New makes a Service.
func New(o Options) *Service {
	return &Service{Options: o, lookups: quota.NewPool("API server reads", maxLookups)}
}

// Explain says what a caller is told of an error, without the details of the infrastructure. It is nil for an unexpected one.
func Explain(err error) *chat.Refusal {
	if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, access.ErrUnauthenticated):
		return chat.Refuse(chat.Unauthorized,
			"go through the API server, or send a ServiceAccount token for the audience %q", chat.Audience)
	case errors.Is(err, access.ErrOverloaded):
		return chat.Refuse(chat.Overloaded, "%s", access.ErrOverloaded)
	case errors.Is(err, access.ErrUnavailable):
		return chat.Refuse(chat.Unavailable, "%s", err)
	case errors.Is(err, quota.ErrExceeded) && errors.Is(err, eventlog.ErrUnavailable): // it may have come after a commit
		return chat.Refuse(chat.Unavailable, "this namespace is using all its connections to the database; try again, with the same id if this was a message")
	case errors.Is(err, quota.ErrExceeded):
		return chat.Refuse(chat.Overloaded, "%s; try again", err)
	case errors.Is(err, eventlog.ErrOverloaded):
		return chat.Refuse(chat.Overloaded, "too many writes are waiting for the database; try again")
	case eventlog.Cause(err) != "":
		return chat.Refuse(chat.Unavailable, "%s; try again, with the same id if this was a message", eventlog.Cause(err))
	case errors.Is(err, eventlog.ErrUnavailable):
		return chat.Refuse(chat.Unavailable, "the database cannot be reached; try again, with the same id if this was a message")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return chat.Refuse(chat.Unavailable, "the request did not finish in time; try again, with the same id if this was a message")
	}
	return nil
}
