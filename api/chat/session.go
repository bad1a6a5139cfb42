package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

// A Session is a handle for conversing in one session, and for reading its log.
type Session struct {
	Log
}

// NewID returns a random message id. Make one yourself to repeat a send across your own restarts.
func NewID() string { return strings.ToLower(rand.Text()[:20]) }

// Send says something to an agent, and returns once that is committed. However often the request
// has to be repeated, the message is accepted once.
func (s *Session) Send(ctx context.Context, r SendRequest) (*Receipt, error) {
	if r.ID == "" {
		r.ID = NewID()
	}
	return do[Receipt](ctx, s.client, s.post("/messages", &r))
}

// Post says something as an agent, outside a turn. It takes the right to claim from that agent's backend.
func (s *Session) Post(ctx context.Context, r PostRequest) (*PostReceipt, error) {
	if r.ID == "" {
		r.ID = NewID()
	}
	return do[PostReceipt](ctx, s.client, s.post("/posts", &r))
}

// Message returns an accepted message with its present text and fate.
func (s *Session) Message(ctx context.Context, id string) (*Entry, error) {
	return do[Entry](ctx, s.client, s.get("/messages/"+segment(id), nil))
}

// Edit replaces the content of the caller's own pending message.
func (s *Session) Edit(ctx context.Context, id string, r EditRequest) (*Entry, error) {
	edit := &call{method: http.MethodPatch, path: s.path + "/messages/" + segment(id), body: r}
	return s.change(ctx, id, edit, func(m *Entry) bool {
		return m.Fate.EditSeq > 0 && m.Payload.Text == r.Text+TextOf(r.Parts)
	})
}

// Cancel takes the caller's own pending message out of its queue. onBehalfOf is as it was sent.
func (s *Session) Cancel(ctx context.Context, id, onBehalfOf string) (*Entry, error) {
	cancel := &call{method: http.MethodDelete, path: s.path + "/messages/" + segment(id) + query{}.text("onBehalfOf", onBehalfOf).String()}
	return s.change(ctx, id, cancel, func(m *Entry) bool { return m.Fate.Phase == Cancelled })
}

// change looks at the message when a repeat is refused, since the attempt whose answer was lost may
// have done the job.
func (s *Session) change(ctx context.Context, id string, c *call, done func(*Entry) bool) (*Entry, error) {
	changed, err := do[Entry](ctx, s.client, c)
	if c.doubtful && ReasonOf(err) == MessageNotPending {
		if m, lookup := s.Message(ctx, id); lookup == nil && done(m) {
			return m, nil
		}
	}
	return changed, err
}

// Stop ends an agent's open turn, and waits a moment for that to be recorded. If an answer is lost,
// a request that names its turn is repeated, and may then get [TurnNotOpen].
func (s *Session) Stop(ctx context.Context, r TurnRequest) (*TurnResult, error) {
	stop := s.post("/stop", r)
	stop.once = r.Turn == 0
	return do[TurnResult](ctx, s.client, stop)
}

// Continue starts a turn that takes up one that was interrupted, failed or stopped. If an answer is
// lost, a request that names that turn is repeated, and starts no second one.
func (s *Session) Continue(ctx context.Context, r TurnRequest) (*TurnResult, error) {
	takeUp := s.post("/continue", r)
	takeUp.once = r.Turn == 0
	return do[TurnResult](ctx, s.client, takeUp)
}

// Decide approves or denies what a suspended turn waits for. If an answer is lost, the request is
// repeated, and may then get [ApprovalNotPending].
func (s *Session) Decide(ctx context.Context, r DecisionRequest) (*TurnResult, error) {
	return do[TurnResult](ctx, s.client, s.post("/decision", r))
}

// Heartbeat says that somebody still has the session open.
func (s *Session) Heartbeat(ctx context.Context) error {
	_, err := do[Head](ctx, s.client, s.post("/heartbeat", nil))
	return err
}

// HeartbeatInterval is how often to call Heartbeat in a session with this heartbeatTimeout, which is 0 if unset.
func HeartbeatInterval(timeout time.Duration) time.Duration {
	const longest, shortest = 10 * time.Second, 100 * time.Millisecond
	return max(shortest, min(longest, cmp.Or(timeout/4, longest)))
}

// Offer offers one agent's work to another. Repeating an offer returns it, until it is accepted.
func (s *Session) Offer(ctx context.Context, r HandoffRequest) (*Handoff, error) {
	offer := s.post("/handoffs", r)
	offer.once = true
	return do[Handoff](ctx, s.client, offer)
}

// Accept takes up a handoff: its agent becomes active and is sent the summary, as a message with
// the handoff's id. onBehalfOf may be empty.
func (s *Session) Accept(ctx context.Context, id, onBehalfOf string) (*Handoff, error) {
	return s.answerOffer(ctx, id, "accept", onBehalfOf)
}

// Decline turns a handoff down. onBehalfOf may be empty.
func (s *Session) Decline(ctx context.Context, id, onBehalfOf string) (*Handoff, error) {
	return s.answerOffer(ctx, id, "decline", onBehalfOf)
}

func (s *Session) answerOffer(ctx context.Context, id, answer, onBehalfOf string) (*Handoff, error) {
	return do[Handoff](ctx, s.client, s.post("/handoffs/"+segment(id)+"/"+answer+query{}.text("onBehalfOf", onBehalfOf).String(), nil))
}

// Permissions says what the caller may do with a session of this name, which need not exist.
func (s *Session) Permissions(ctx context.Context) (*Permissions, error) {
	return do[Permissions](ctx, s.client, s.get("/permissions", nil))
}
