package chatapi

import (
	"context"
	"sync/atomic"
	"time"

	"parley.dev/parley/api/chat"
)

// What one replica takes on at once. docs/chat-api.md states these.
const (
	maxRequests  = 4096
	maxFollowers = 10_000
	maxBodyBytes = 64 << 20
	// maxAnswerBytes is for the answers being written that are larger than smallAnswer. Small ones
	// always go out, whoever else reads slowly.
	maxAnswerBytes = 256 << 20
	smallAnswer    = 32 << 10
	// maxPages bounds the memory that reading takes, and maxLookups the load on the API server.
	maxPages   = 32
	maxLookups = 16
	// maxLineWait is how long a request waits for one of those places.
	maxLineWait = 2 * time.Second

	maxHeaderBytes = 64 << 10
	readTimeout    = 10 * time.Second
	// workTimeout bounds the work on a request. writeTimeout runs from its start, or from the start
	// of each write to a follower.
	workTimeout  = 20 * time.Second
	writeTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	// wholeLogTimeout replaces workTimeout for an erasure or a purge.
	wholeLogTimeout = 10 * time.Minute
)

var (
	errTooManyRequests  = refuse(chat.Overloaded, "this replica is serving its limit of %d requests", maxRequests)
	errTooManyFollowers = refuse(chat.Overloaded, "this replica has its limit of %d followers", maxFollowers)
	errTooManyBodies    = refuse(chat.Overloaded, "this replica holds its limit of %d MiB of request bodies", maxBodyBytes>>20)
	errTooManyAnswers   = refuse(chat.Overloaded, "this replica is writing its limit of %d MiB of answers", maxAnswerBytes>>20)
	errLineTooLong      = refuse(chat.Overloaded, "this replica has too many reads waiting")
)

// A quota refuses at once what would take it past its limit.
type quota struct {
	limit int64
	used  atomic.Int64
}

func (q *quota) take(n int64) bool {
	if q.used.Add(n) > q.limit {
		q.give(n)
		return false
	}
	return true
}

func (q *quota) give(n int64) { q.used.Add(-n) }

// A line lets a few in at a time, and has the others wait briefly.
type line chan struct{}

func (l line) enter(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	default:
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-time.After(maxLineWait):
		return errLineTooLong
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l line) leave() { <-l }
