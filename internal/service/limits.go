package service

import (
	"context"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"parley.dev/parley/api/chat"
)

// What a call holds of its caller's share of the memory. docs/capacity.md states these.
const (
	// callBytes covers a call with its connection, and an input or an answer up to smallBytes.
	callBytes  = 32 << 10
	smallBytes = 4 << 10
	// pageBytes is held while a page is read and encoded, after which its size is known.
	pageBytes = 6 << 20
	// A call whose input takes over bulkBytes of memory is bulk work.
	bulkBytes = 512 << 10
)

const (
	// maxLookups bounds the load on the API server.
	maxLookups = 16
	// shareWait is how long a call waits for its share of something.
	shareWait = 2 * time.Second

	workTimeout     = 20 * time.Second
	wholeLogTimeout = 10 * time.Minute
	// transferTimeout is far more than a file needs. What ends a stalled one is the lack of progress.
	transferTimeout = 6 * time.Hour
)

// Hold sets the call's memory to cover a buffer, or fails at once.
func (c *Call) Hold(buffer int) error {
	if buffer <= smallBytes {
		buffer = 0
	}
	if buffer == c.buffered {
		return nil
	}
	if err := c.Memory.Set(int64(callBytes + buffer)); err != nil {
		return err
	}
	c.buffered = buffer
	return nil
}

// holdPage waits for room to read a page in.
func (c *Call) holdPage(ctx context.Context, maxWait time.Duration) error {
	return c.await(ctx, pageBytes, maxWait)
}

// await is Hold, but waits for a while.
func (c *Call) await(ctx context.Context, buffer int, maxWait time.Duration) error {
	if err := c.Memory.WaitAtMost(ctx, int64(callBytes+buffer), maxWait); err != nil {
		return err
	}
	c.buffered = buffer
	return nil
}

// lookUp runs reads from the API server, a few at a time.
func (c *Call) lookUp(ctx context.Context, read func() error) error {
	place := c.lookups.For(c.tenant())
	if err := place.WaitAtMost(ctx, 1, shareWait); err != nil {
		return err
	}
	defer place.Release()
	err := read()
	if err == nil || chat.ReasonOf(err) != "" {
		return err
	}
	logf.Log.WithName("chat").V(1).Info("Reading from the API server failed", "error", err)
	return chat.Refuse(chat.Unavailable, "the Kubernetes API server cannot be reached; try again")
}

// detached is the context for work that goes on if the caller leaves.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), wholeLogTimeout)
}
