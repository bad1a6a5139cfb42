// Package draft carries replies that are still being written from the runner to followers.
//
// A draft is not part of the log. It lives in the memory of the replica that runs the turn, where
// followers read it at once. While there are other replicas it is also relayed through Postgres,
// some ten chunks a second, and deleted there when the run ends.
package draft

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/quota"
)

// maxFragment bounds what a reader is handed at once.
const maxFragment = 32 << 10

// A Fragment is a stretch of whole characters, and its offset in the reply or in the reasoning.
type Fragment struct {
	Text      string
	Offset    int
	Reasoning bool
}

// A Hub holds the drafts that this replica writes, and copies of those that it follows.
type Hub struct {
	store  *eventlog.Store
	peers  func() bool
	memory *quota.Pool

	mu     sync.Mutex
	drafts map[eventlog.Run]*draft
	// ended are the runs whose chunks have yet to be deleted.
	ended []eventlog.Run
}

type draft struct {
	// text only grows, so a slice of it can be used outside the lock.
	text    []byte
	readers map[*Reader]struct{}
	// local means that the run is, or was, this replica's, and writing that it has not ended.
	local, writing bool
	// inReasoning says how the text ends, and reasoningBytes how much of it is reasoning.
	inReasoning    bool
	reasoningBytes int
	// stored is how much of the text Postgres is known to have, and offered that it may have any.
	stored  int
	offered bool
	// memory covers the text while no call of this replica does.
	memory quota.Hold
}

// NewHub returns a hub that relays its drafts, once started, whenever peers reports other replicas.
func NewHub(store *eventlog.Store, peers func() bool, memory *quota.Pool) *Hub {
	h := &Hub{store: store, peers: peers, memory: memory, drafts: map[eventlog.Run]*draft{}}
	store.OnRewind(h.reset)
	return h
}

// reset lets go of every draft after a rewind, when other runs may get the same seqs.
func (h *Hub) reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range h.drafts {
		d.writing = false
		d.memory.Release()
	}
	clear(h.drafts)
	h.ended = nil
}

// A Writer adds to the draft of one run.
type Writer struct {
	hub   *Hub
	run   eventlog.Run
	draft *draft
}

// Open starts the draft of a run, which the seq of its first event names. The caller must Close it.
func (h *Hub) Open(ref eventlog.Ref, run int64) Writer {
	w := Writer{hub: h, run: eventlog.Run{LogID: ref.LogID, Seq: run}}
	h.mu.Lock()
	defer h.mu.Unlock()
	w.draft = h.hold(ref.Namespace, w.run)
	w.draft.local, w.draft.writing = true, true
	return w
}

// Write adds a fragment of the reply. It never waits for a reader or for Postgres.
func (w Writer) Write(fragment string) { w.write(fragment, false) }

// WriteReasoning is Write for a fragment of reasoning.
func (w Writer) WriteReasoning(fragment string) { w.write(fragment, true) }

func (w Writer) write(fragment string, reasoning bool) {
	fragment = strings.ToValidUTF8(fragment, "\uFFFD")
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	d := w.draft
	written, mark := len(d.text)-d.reasoningBytes, byte(eventlog.ReplyStarts)
	if reasoning {
		written, mark = d.reasoningBytes, eventlog.ReasoningStarts
	}
	d.local = d.local || d.writing && len(d.text) == 0 // an agent that has made callbacks may still stream in its response
	if !d.writing || !d.local || written >= conversation.MaxReplyBytes {
		return
	}
	if reasoning {
		d.reasoningBytes += len(fragment)
	}
	if d.inReasoning != reasoning {
		d.text, d.inReasoning = append(d.text, mark), reasoning
	}
	d.text = append(d.text, fragment...)
	d.wake()
}

// Detach has followers read the run's fragments from Postgres, as callbacks leave them there, unless it has some here.
func (w Writer) Detach() {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	if len(w.draft.text) == 0 {
		w.draft.local = false
	}
}

// Close ends the draft. Its text is dropped as soon as its readers have left, or at once if there is
// no memory to keep it in.
func (w Writer) Close() {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	if !w.draft.writing {
		return
	}
	w.draft.writing = false
	if w.draft.offered {
		w.hub.ended = append(w.hub.ended, w.run)
	}
	if d := w.draft; len(d.readers) > 0 && d.memory.Set(int64(cap(d.text))) != nil {
		d.text = nil
	}
	w.hub.release(w.run, w.draft)
}

// A Reader reads the draft of one run from its start, at its own pace, wherever it is written.
type Reader struct {
	hub   *Hub
	run   eventlog.Run
	draft *draft
	grown chan<- struct{}
	// offset is in the draft's text. reply and reasoning are how much of each lies before it.
	offset, reply, reasoning int
	inReasoning              bool
}

// Follow returns a reader, which the caller must Close. grown must have a buffer, and is signalled
// whenever the draft has grown, or Next has left some of it.
func (h *Hub) Follow(ref eventlog.Ref, run int64, grown chan<- struct{}) *Reader {
	r := &Reader{hub: h, run: eventlog.Run{LogID: ref.LogID, Seq: run}, grown: grown}
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.draft = h.hold(ref.Namespace, r.run); r.draft.readers == nil {
		r.draft.readers = map[*Reader]struct{}{}
	}
	r.draft.readers[r] = struct{}{}
	return r
}

// Next returns the next fragment, whose text is empty if there is none yet.
func (r *Reader) Next() Fragment {
	r.hub.mu.Lock()
	rest := r.draft.text[min(r.offset, len(r.draft.text)):]
	r.hub.mu.Unlock()
	for ; len(rest) > 0 && rest[0] >= eventlog.ReplyStarts; rest = rest[1:] {
		r.offset, r.inReasoning = r.offset+1, rest[0] == eventlog.ReasoningStarts
	}
	n := min(len(rest), maxFragment)
	if mark := slices.IndexFunc(rest[:n], func(b byte) bool { return b >= eventlog.ReplyStarts }); mark >= 0 {
		n = mark
	}
	for n < len(rest) && !utf8.RuneStart(rest[n]) {
		n--
	}
	if r.offset += n; n < len(rest) {
		r.wake()
	}
	read := &r.reply
	if r.inReasoning {
		read = &r.reasoning
	}
	*read += n
	return Fragment{string(rest[:n]), *read - n, r.inReasoning}
}

// Close stops following.
func (r *Reader) Close() {
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	delete(r.draft.readers, r)
	r.hub.release(r.run, r.draft)
}

func (h *Hub) hold(namespace string, run eventlog.Run) *draft {
	d := h.drafts[run]
	if d == nil {
		d = &draft{memory: h.memory.For(quota.Tenant{Namespace: namespace})}
		h.drafts[run] = d
	}
	return d
}

func (h *Hub) release(run eventlog.Run, d *draft) {
	if !d.writing && len(d.readers) == 0 && h.drafts[run] == d {
		delete(h.drafts, run)
		d.memory.Release()
	}
}

func (d *draft) wake() {
	for r := range d.readers {
		r.wake()
	}
}

func (r *Reader) wake() {
	select {
	case r.grown <- struct{}{}:
	default:
	}
}
