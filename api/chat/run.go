package chat

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Run is an agent's handle on its turn. Each of its requests is safe to repeat, and is repeated until
// it is answered or its context ends. [TurnNotOpen] means that the turn is over. It is safe for concurrent use.
type Run struct {
	Prompt
	client *Client
	report func(error)
	// written and steered have a buffer of one.
	written, steered chan struct{}

	mu sync.Mutex
	// unsent is what has been written, oldest first.
	unsent []fragment

	// sending is held through each request that is numbered, and guards the numbers.
	sending                      sync.Mutex
	replyOffset, reasoningOffset int
	nextStep, nextTake           int
}

type fragment struct {
	text      []byte
	reasoning bool
}

// maxFragment bounds one request's share of a reply.
const maxFragment = 256 << 10

// Run returns the handle for a prompt. A webhook that answers 202 can report with it, on a client for the host of the callback's URL.
func (c *Client) Run(p Prompt) *Run {
	return &Run{
		Prompt: p, client: c, report: func(error) {}, nextStep: p.NextStep, nextTake: p.NextStep,
		written: make(chan struct{}, 1), steered: make(chan struct{}, 1),
	}
}

// Write adds to the reply, and never blocks. Under [Client.Work] it is sent at once, and otherwise by Flush, Step or Finish.
func (r *Run) Write(text []byte) (int, error) {
	r.add(fragment{text, false})
	return len(text), nil
}

// Think is Write for reasoning.
func (r *Run) Think(text string) { r.add(fragment{[]byte(text), true}) }

func (r *Run) add(f fragment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.unsent); n == 0 || r.unsent[n-1].reasoning != f.reasoning {
		r.unsent = append(r.unsent, fragment{reasoning: f.reasoning})
	}
	last := &r.unsent[len(r.unsent)-1]
	last.text = append(last.text, f.text...)
	signal(r.written)
}

// Flush sends what has been written, but for a character whose last bytes have yet to be.
func (r *Run) Flush(ctx context.Context) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	return r.flush(ctx)
}

func (r *Run) flush(ctx context.Context) error {
	for {
		f, size := r.nextFragment()
		if size == 0 {
			return nil
		}
		text := strings.ToValidUTF8(string(f.text), "\uFFFD")
		p := Progress{Delta: text, Offset: &r.replyOffset}
		if f.reasoning {
			p = Progress{Reasoning: text, Offset: &r.reasoningOffset}
		}
		if err := r.progress(ctx, p); err != nil {
			return err
		}
		*p.Offset += len(text)
		r.mu.Lock()
		r.unsent[0].text = r.unsent[0].text[size:]
		r.mu.Unlock()
	}
}

// nextFragment returns the start of what is unsent, in whole characters.
func (r *Run) nextFragment() (_ fragment, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; len(r.unsent) > 0; r.unsent = r.unsent[1:] {
		f := r.unsent[0]
		size = min(len(f.text), maxFragment)
		for last := size - 1; last >= max(0, size-utf8.UTFMax); last-- {
			if utf8.RuneStart(f.text[last]) && !utf8.FullRune(f.text[last:size]) {
				size = last
			}
		}
		if size > 0 || len(r.unsent) == 1 {
			return fragment{f.text[:size], f.reasoning}, size
		}
	}
	return fragment{}, 0
}

// Step records the turn's next step, with what was written since the last. usage is what was used since then.
func (r *Run) Step(ctx context.Context, usage Usage, parts ...Part) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	err := r.flush(ctx)
	if err == nil {
		err = r.progress(ctx, Progress{Step: r.nextStep, Parts: parts, Usage: usage})
	}
	if err == nil {
		r.nextStep++
	}
	return err
}

func (r *Run) progress(ctx context.Context, p Progress) error {
	receipt, err := r.post[ProgressReceipt](ctx, "/steps", p)
	if err == nil && receipt.Steer {
		signal(r.steered)
	}
	return err
}

// Steered receives a value when a message waits to be taken.
func (r *Run) Steered() <-chan struct{} { return r.steered }

// Take returns the messages that steer the turn, if there are any. They then count as read by it.
func (r *Run) Take(ctx context.Context) (*Taken, error) {
	r.sending.Lock()
	defer r.sending.Unlock()
	taken, err := r.post[Taken](ctx, "/take", TakeRequest{Step: r.nextTake})
	if err == nil && len(taken.Messages) > 0 {
		r.nextTake = max(r.nextTake+1, r.nextStep)
	}
	return taken, err
}

// Finish ends or suspends the turn. Under [Client.Work], return the answer instead.
func (r *Run) Finish(ctx context.Context, a Answer) error {
	if err := r.Flush(ctx); err != nil {
		return err
	}
	_, err := r.post[TurnResult](ctx, "/finish", a)
	return err
}

// Upload stores a file, for a step or the answer to name.
func (r *Run) Upload(ctx context.Context, name, mediaType string, content io.ReadSeeker) (*File, error) {
	return r.client.upload(ctx, r.call(http.MethodPost, "/files"), name, mediaType, content)
}

// Download starts reading one of the session's files.
func (r *Run) Download(ctx context.Context, id string) (*Download, error) {
	return r.client.download(ctx, r.call(http.MethodGet, "/files/"+segment(id)), id)
}

func (r *Run) call(method, path string) *call {
	return &call{method: method, path: r.Callback.Path + path, runToken: r.Callback.Token}
}

func (r *Run) post[T any](ctx context.Context, path string, body any) (*T, error) {
	c := r.call(http.MethodPost, path)
	c.body = body
	return persist(ctx, r.report, func() (*T, error) { return do[T](ctx, r.client, c) })
}

// signal wakes whoever waits on a channel with a buffer of one, and never blocks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
