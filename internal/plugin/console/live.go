package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/console/view"
)

const (
	// framePause gathers a burst of events and fragments into one frame.
	framePause = 60 * time.Millisecond
	// recheck is how often what no event announces is read again, such as the user's rights.
	recheck = 10 * time.Second
)

// errRestart ends a connection with nothing to report. The page connects again and is sent
// everything afresh, which is the one way in which it catches up.
var errRestart = errors.New("the page has to start again")

// live keeps one page up to date. It is a WebSocket because browsers allow only six requests to one
// address, which six tabs would use up.
func (s *server) live(w http.ResponseWriter, r *http.Request) {
	from, err := seqParameter(r, "from")
	if err != nil {
		fail(w, err)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"parley"}})
	if err != nil {
		return // Accept has answered
	}
	ctx, stop := context.WithCancel(conn.CloseRead(r.Context()))
	defer stop()
	go s.beat(ctx, r.PathValue("session"))

	send := func(f frame) error { return wsjson.Write(ctx, conn, f) }
	if err := stream(ctx, s.session(r), from, send); !errors.Is(err, errRestart) {
		_, refusal := problem(err)
		_ = send(frame{Problem: refusal})
	}
	_ = conn.Close(websocket.StatusNormalClosure, "")
}

// stream sends the session from a seq on, and then its changes. It only ever returns an error.
func stream(ctx context.Context, log *chat.Session, from int64, send func(frame) error) error {
	r, err := read(ctx, log, 0)
	if err != nil {
		return err
	}
	updates, err := follow(ctx, log, r.Snapshot)
	switch {
	case chat.ReasonOf(err) == chat.LogReplaced: // since it was read just now
		return errRestart
	case err != nil:
		return err
	}
	checks := time.NewTicker(recheck)
	defer checks.Stop()

	f, err := r.whole(ctx, from)
	for err == nil {
		f.Replies = updates.replies(&r.State)
		if err = send(f); err != nil {
			break
		}
		time.Sleep(framePause)
		select {
		case <-updates.ended:
			return errRestart
		case <-checks.C:
			if r.User, err = log.Permissions(ctx); err == nil {
				f, err = r.advance(ctx)
			}
		case <-updates.arrived:
			if f = (frame{}); updates.seq() > r.Seq {
				f, err = r.advance(ctx)
			}
		}
	}
	return err
}

// advance moves to the present, and returns what has changed.
func (r *reader) advance(ctx context.Context) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	now, err := r.log.State(ctx, 0)
	if err != nil {
		return frame{}, err
	}
	then := r.Viewer
	if now.LogID != then.LogID || now.Epoch != then.Epoch || now.ErasedSeq != then.ErasedSeq || now.Seq < then.Seq || now.Seq > then.Seq+catchUpEvents {
		return frame{}, errRestart
	}
	r.Snapshot = now
	added, err := r.stretch(ctx, then.Seq+1, now.Seq+1)
	if err != nil {
		return frame{}, err
	}
	replaces := func(e view.Entry) bool { return e.Payload.Replaces != "" && !e.Payload.Refused }
	if added.Before > then.Seq+1 || slices.ContainsFunc(added.Entries, replaces) {
		return frame{}, errRestart
	}
	f := frame{Session: r.Session(), Entries: added.Entries}

	// The session carries the messages that are still open. Those that no longer are have a final fate.
	for _, m := range then.OpenMessages() {
		if _, open := now.Fate(m.Seq); !open {
			settled, err := r.stretch(ctx, m.Seq, m.Seq+1)
			if err != nil {
				return frame{}, err
			}
			f.Entries = append(f.Entries, settled.Entries...)
		}
	}
	return f, nil
}

// beat sends heartbeats for as long as a page has the session open. The page cannot, as browsers
// slow down the timers of a hidden tab.
func (s *server) beat(ctx context.Context, name string) {
	for ctx.Err() == nil {
		// A closed session refuses these, and an outage is reported by the stream.
		attempt, cancel := context.WithTimeout(ctx, recheck)
		_ = s.chat.Session(s.namespace, name).Heartbeat(attempt)
		session, err := s.resources.Sessions.Get(attempt, name, metav1.GetOptions{ResourceVersion: "0"})
		cancel()

		pause := time.Second
		if err == nil {
			pause = chat.HeartbeatInterval(session.Spec.HeartbeatTimeout.Value())
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
