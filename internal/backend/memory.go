package backend

import (
	"context"
	"math"
	"sync"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/prompt"
	"parley.dev/parley/internal/quota"
)

const (
	// callBytes is a call's goroutines, its connection and a short reply.
	callBytes = 24 << 10
	// A text is in memory several times over: as itself, encoded, and in buffers that grow by doubling.
	promptCopies, replyCopies = 3, 4
	// replyStep is by how much the memory for a reply is raised at a time.
	replyStep = 8 << 10
	// memoryWait is how long a turn waits for memory before it says so.
	memoryWait = time.Second
)

var errNoMemory = awaiting(chat.Overloaded,
	"this namespace's turns hold its share of the replica's memory; this one starts when others end")

// A meter keeps a hold in step with the memory that one attempt takes. It passes the attempt's reports on.
type meter struct {
	exchange.Reporter
	hold *quota.Hold

	mu sync.Mutex
	// prompt is what is held for the request, and room for how many bytes of reply.
	prompt, room int
	// reply counts the text that was streamed, and unparsed what has arrived since the last of it.
	reply, unparsed int
}

// reserve waits for room for a full history and a long message. A prompt's size is known only once it has been read.
func (m *meter) reserve(ctx context.Context, historyBytes int) error {
	if m.hold.WaitAtMost(ctx, int64(callBytes+promptCopies*historyBytes+chat.MaxTextBytes), memoryWait) != nil {
		return errNoMemory
	}
	return nil
}

// keepFor holds what a prompt does take.
func (m *meter) keepFor(p *prompt.Prompt) error {
	m.prompt, m.room = callBytes+promptCopies*p.Bytes(), replyStep/replyCopies
	if p.HasFiles() {
		m.prompt += files.StreamBytes
	}
	if m.hold.Set(int64(m.prompt)) != nil {
		return errNoMemory
	}
	return nil
}

// received waits until there is room for more of the answer, which slows the agent down.
func (m *meter) received(ctx context.Context, n int) (unparsed int, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unparsed += n; m.reply+m.unparsed <= m.room {
		return m.unparsed, nil
	}
	m.room = m.reply + m.unparsed + replyStep
	return m.unparsed, m.hold.Grow(ctx, int64(m.prompt+replyCopies*m.room))
}

func (m *meter) Delta(text string) {
	m.streamed(len(text))
	m.Reporter.Delta(text)
}

func (m *meter) Reasoning(text string) {
	m.streamed(len(text))
	m.Reporter.Reasoning(text)
}

// Step takes no memory once it is stored.
func (m *meter) Step(ctx context.Context, s conversation.Step) error {
	m.streamed(0)
	return m.Reporter.Step(ctx, s)
}

func (m *meter) streamed(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reply, m.unparsed = m.reply+n, 0
}

// unreported is for a call whose output is not the turn's. Its fragments count as memory, and go no further.
type unreported struct{ *meter }

func (u unreported) Delta(text string)     { u.streamed(len(text)) }
func (u unreported) Reasoning(text string) { u.streamed(len(text)) }

// close keeps a read that outlasts the attempt from raising the hold.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.room = math.MaxInt
}
