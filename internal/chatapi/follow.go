package chatapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/service"
)

// keepAliveAfter is the silence after which a follower is sent a comment.
const keepAliveAfter = 9 * time.Second

var errDraining = chat.Refuse(chat.Draining, "this replica is shutting down; try again")

var eventStream = []string{"text/event-stream"}

// orFollow makes the route for a page of a log stream it instead, when that is asked for.
func (o operation) orFollow() operation {
	page := o.serve
	o.serve = func(q *request) (answer any, err error) {
		if follow, _ := strconv.ParseBool(q.r.URL.Query().Get("follow")); !follow {
			return page(q)
		}
		stream, err := q.do(service.Follow, func(q *request) (service.Cursor, error) {
			if q.draining.Err() != nil {
				return service.Cursor{}, errDraining
			}
			return cursor(q)
		})
		if err == nil {
			q.rest = func() { q.follow(stream) }
			q.w.Header().Set(chat.HeaderLogID, stream.LogID)
			q.w.Header().Set(chat.HeaderEpoch, strconv.FormatInt(stream.Epoch, 10))
			q.w.Header().Set("X-Accel-Buffering", "no")
			q.begin(http.StatusOK, eventStream)
		}
		return nil, err
	}
	return o
}

// follow writes a stream as server-sent events, until it ends or this replica drains.
func (q *request) follow(stream *service.Stream) {
	followerCount.Inc()
	defer followerCount.Dec()
	ctx, stop := context.WithCancel(q.r.Context())
	defer stop()
	defer context.AfterFunc(q.draining, stop)()

	// The first bytes take the headers through a proxy, and have a browser come back within a second.
	if q.flush(bytes.NewBufferString("retry: 1000\n\n")) != nil {
		return
	}
	lastWrite := time.Now()
	for batch := range stream.Batches(ctx) {
		frames := buffers.Get().(*bytes.Buffer)
		err := addFrames(frames, batch, stream.Epoch)
		if frames.Len() == 0 && time.Since(lastWrite) > keepAliveAfter {
			frames.WriteString(":\n\n")
		}
		if frames.Len() > 0 {
			lastWrite = time.Now()
		}
		err = cmp.Or(err, q.flush(frames))
		if recycle(frames); err != nil {
			return
		}
	}
}

func addFrames(frames *bytes.Buffer, batch service.Batch, epoch int64) (err error) {
	for i := range batch.Events {
		fmt.Fprintf(frames, "id: %s\ndata: ", conversation.Place(batch.Events[i].Seq, epoch))
		err = cmp.Or(err, encode(frames, &batch.Events[i]), frames.WriteByte('\n'))
	}
	for i := range batch.Reasoning {
		frames.WriteString("event: reasoning\ndata: ")
		err = cmp.Or(err, encode(frames, &batch.Reasoning[i]), frames.WriteByte('\n'))
	}
	for i := range batch.Deltas {
		frames.WriteString("event: delta\ndata: ")
		err = cmp.Or(err, encode(frames, &batch.Deltas[i]), frames.WriteByte('\n'))
	}
	return err
}

// flush holds memory for the frames until the client has taken them.
func (q *request) flush(frames *bytes.Buffer) error {
	defer q.call.Hold(0) //nolint:errcheck // lowering a hold never fails
	if err := q.call.Hold(held(frames)); err != nil || frames.Len() == 0 {
		return err
	}
	c := http.NewResponseController(q.w)
	// The deadline outlasts the silence before the next write, which moves it on.
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := q.w.Write(frames.Bytes()); err != nil {
		return err
	}
	return c.Flush()
}
