package chat

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
)

const (
	// maxSilence is three of the server's keep-alive comments.
	maxSilence = 45 * time.Second
	// maxLine holds the longest reply with every byte of it escaped.
	maxLine = 32 << 20
)

// ErrBadStream ends a follower whose stream cannot be decoded. Reconnecting would get the same again.
var ErrBadStream = errors.New("the log's stream cannot be read")

// An Update is what a follower sees next: exactly one of an event, a fragment of a reply and, if it
// asked for those, a fragment of reasoning.
type Update struct {
	Event     *Event
	Delta     *Delta
	Reasoning *Delta
}

// FollowOptions say where to start following.
type FollowOptions struct {
	// After is the last seq that the caller has seen.
	After int64
	// LogID and Epoch, if set, are the log and the epoch that After counts in.
	LogID string
	Epoch *int64
	// Reasoning asks for the fragments of the agents' reasoning too.
	Reasoning bool
	// OnConnection, if set, is called with nil whenever the stream opens, and with the cause
	// whenever it is lost or cannot be opened.
	OnConnection func(error)
}

// Follow yields every event after a seq, once and in order, and the fragments of the replies being
// written. The fragments of one run and kind join up exactly, from offset 0, also for a follower that comes
// late or reconnects. The event that ends the run has the whole text, and the last fragments may
// be left to it.
//
// Follow reconnects for as long as that may help. It ends by yielding an error: the context's, or
// one that lasts, such as [Forbidden], [NotFound], [LogReplaced] or [ErrBadStream].
func (l *Log) Follow(ctx context.Context, o FollowOptions) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		f := follower{FollowOptions: o, log: l, yield: yield, replies: draftEnds{}, reasonings: draftEnds{}}
		if f.OnConnection == nil {
			f.OnConnection = func(error) {}
		}
		for ; ; f.failures++ {
			err := f.stream(ctx)
			if err == nil {
				return
			}
			if ctx.Err() == nil && !temporary(err) {
				yield(Update{}, err)
				return
			}
			if ctx.Err() == nil {
				f.OnConnection(err)
			}
			if !pause(ctx, backoff(f.failures, err)) {
				yield(Update{}, ctx.Err())
				return
			}
		}
	}
}

type follower struct {
	FollowOptions
	log                 *Log
	yield               func(Update, error) bool
	replies, reasonings draftEnds
	failures            int
}

// draftEnds are by agent.
type draftEnds map[string]draftEnd

// draftEnd is how much of a run's text has been yielded.
type draftEnd struct {
	run    int64
	offset int
}

// stream reads one connection. It returns nil only when the caller wants no more.
func (f *follower) stream(ctx context.Context) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	silence := time.AfterFunc(maxSilence, func() { hangUp(fmt.Errorf("the server was silent for %s", maxSilence)) })
	defer silence.Stop()

	q := query{"follow": {"true"}, "after": {strconv.FormatInt(f.After, 10)}}.text("logID", f.LogID).epoch(f.Epoch)
	resp, err := f.log.client.open(ctx, f.log.get("/log", q), body{})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if kind := resp.Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/event-stream") {
		return fmt.Errorf("%w: its type is %q", ErrBadStream, kind)
	}
	f.LogID = resp.Header.Get(HeaderLogID)
	if epoch, err := strconv.ParseInt(resp.Header.Get(HeaderEpoch), 10, 64); err == nil {
		f.Epoch = &epoch
	}
	f.OnConnection(nil)

	lines := bufio.NewScanner(watched{resp.Body, silence})
	lines.Buffer(nil, maxLine)
	for frame := range frames(lines) {
		u, err := f.take(frame)
		if err != nil {
			return err
		}
		if u != (Update{}) && !f.yield(u, nil) {
			return nil
		}
		f.failures = 0
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: %w", ErrBadStream, lines.Err())
	}
	return errors.Join(errors.New("the stream ended"), lines.Err())
}

// take turns a frame into an update, which is empty if the caller has had all of it.
func (f *follower) take(fr frame) (Update, error) {
	switch fr.event {
	case "":
		e := new(Event)
		if err := json.Unmarshal(fr.data, e); err != nil {
			return Update{}, fmt.Errorf("%w: the event after %d: %w", ErrBadStream, f.After, err)
		}
		if e.Seq != f.After+1 {
			return Update{}, fmt.Errorf("the stream went from event %d to %d", f.After, e.Seq)
		}
		f.After = e.Seq
		return Update{Event: e}, nil
	case "delta":
		d, err := f.replies.join(fr.data)
		return Update{Delta: d}, err
	case "reasoning":
		if !f.Reasoning {
			break
		}
		d, err := f.reasonings.join(fr.data)
		return Update{Reasoning: d}, err
	}
	return Update{}, nil
}

// join decodes a fragment, and trims what an earlier connection has given. It returns nil if that was all.
func (ends draftEnds) join(data []byte) (*Delta, error) {
	d := new(Delta)
	if err := json.Unmarshal(data, d); err != nil {
		return nil, fmt.Errorf("%w: a fragment: %w", ErrBadStream, err)
	}
	end := ends[d.Agent]
	if end.run != d.Run {
		end = draftEnd{run: d.Run}
	}
	seen := end.offset - d.Offset
	switch {
	case seen < 0:
		return nil, fmt.Errorf("the fragments of %s went from byte %d to %d", d.Agent, end.offset, d.Offset)
	case seen >= len(d.Text):
		return nil, nil
	}
	d.Offset, d.Text = end.offset, d.Text[seen:]
	ends[d.Agent] = draftEnd{d.Run, d.Offset + len(d.Text)}
	return d, nil
}

// A frame is one server-sent event.
type frame struct {
	event string
	data  []byte
}

// frames yields each frame that is complete. Parley puts a frame's data on one line.
func frames(lines *bufio.Scanner) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		var f frame
		for lines.Scan() {
			field, value, _ := bytes.Cut(lines.Bytes(), []byte(": "))
			switch {
			case string(field) == "event":
				f.event = string(value)
			case string(field) == "data":
				f.data = append(f.data[:0], value...)
			case len(lines.Bytes()) == 0:
				if len(f.data) > 0 && !yield(f) {
					return
				}
				f = frame{}
			}
		}
	}
}

// watched runs a timer only while a read waits, so that a slow caller is not taken for a silent server.
type watched struct {
	io.Reader
	silence *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.silence.Reset(maxSilence)
	defer w.silence.Stop()
	return w.Reader.Read(p)
}
