package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DefaultTextBytes is the size of a message unless a workload says otherwise, and of every reply.
const DefaultTextBytes = 200

// prose is random words, so that Postgres compresses a long text about as well as a real one.
var prose = func() string {
	const size = 256 << 10
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 2000)
	for i := range words {
		words[i] = strconv.FormatUint(random.Uint64()>>(20+random.IntN(32)), 36)
	}
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(" " + words[random.IntN(len(words))])
	}
	return b.String()
}()

// Text returns the text of a numbered message.
func Text(number, size int) string {
	digits := strconv.Itoa(number)
	return digits + prose[:size-len(digits)]
}

// A Conversation is one session, seen from both ends. One goroutine at a time may drive it.
type Conversation struct {
	Session string
	// Conn is the way in that Send takes.
	Conn *Conn
	// TextBytes is the size of the messages to come.
	TextBytes int

	turns         chan Turn
	body, receipt []byte

	mu                     sync.Mutex
	acknowledged, received int
	holding, open          bool
}

// A Turn is one call to the agent.
type Turn struct {
	Arrived time.Time
	// Bytes is the size of the request's body.
	Bytes int

	through      int
	conversation *Conversation
	conn         net.Conn
}

// Converse makes the agent expect turns of a session, whose messages go to an endpoint.
func (a *Agent) Converse(session string, e *Endpoint) *Conversation {
	c := &Conversation{Session: session, Conn: e.Conn(), TextBytes: DefaultTextBytes, turns: make(chan Turn, 1)}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.conversations[session] = c
	return c
}

// Hold leaves the turns to come open until [Turn.Answer]. Otherwise the agent answers at once.
func (c *Conversation) Hold(hold bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = hold
}

// Send posts the next message, and returns once it is acknowledged.
func (c *Conversation) Send(ctx context.Context) error {
	return c.SendBy(func(id, text string) (err error) {
		c.body = fmt.Appendf(c.body[:0], `{"agent":"`+AgentName+`","id":"%s","text":"%s"}`, id, text)
		c.receipt, err = c.Conn.Do(ctx, http.MethodPost, c.Session+"/messages", c.body)
		return err
	})
}

// SendBy sends the next message by some other way in. If send succeeds, the message must arrive.
func (c *Conversation) SendBy(send func(id, text string) error) error {
	number := c.acknowledged + 1
	if err := send(c.Session+"-"+strconv.Itoa(number), Text(number, c.TextBytes)); err != nil {
		return fmt.Errorf("%s: sending message %d: %w", c.Session, number, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acknowledged = number
	return nil
}

// Next waits for the next turn.
func (c *Conversation) Next(ctx context.Context) (Turn, error) {
	select {
	case t := <-c.turns:
		return t, nil
	case <-ctx.Done():
		return Turn{}, fmt.Errorf("%s: waiting for a turn: %w", c.Session, context.Cause(ctx))
	}
}

// An Exchange is one message and its turn, timed from just before the message was sent.
type Exchange struct {
	ToAck, ToAgent time.Duration
	Turn           Turn
	// Receipt is the body of the acknowledgement. It is valid until Conn is next used.
	Receipt []byte
}

// Exchange sends a message and waits for its turn.
func (c *Conversation) Exchange(ctx context.Context) (Exchange, error) {
	start := time.Now()
	if err := c.Send(ctx); err != nil {
		return Exchange{}, err
	}
	toAck := time.Since(start)
	t, err := c.Next(ctx)
	return Exchange{ToAck: toAck, ToAgent: t.Arrived.Sub(start), Turn: t, Receipt: c.receipt}, err
}

// CaughtUp reports whether the turn left no acknowledged message behind it.
func (t Turn) CaughtUp() bool { return t.through >= t.conversation.acknowledged }

// Answer ends a turn that was held.
func (t Turn) Answer() error {
	t.conversation.mu.Lock()
	t.conversation.open = false
	t.conversation.mu.Unlock()
	_, err := t.conn.Write(response)
	return err
}

func (c *Conversation) receive(t Turn, numbers []int) error {
	hold, err := c.record(numbers)
	if err == nil && !hold {
		err = t.Answer()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Session, err)
	}
	t.through = numbers[len(numbers)-1]
	c.turns <- t
	return nil
}

func (c *Conversation) record(numbers []int) (hold bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open {
		return false, errors.New("a turn began while another was open")
	}
	for _, number := range numbers {
		if number != c.received+1 {
			return false, fmt.Errorf("message %d reached the agent after message %d", number, c.received)
		}
		c.received = number
	}
	c.open = true
	return c.holding, nil
}

func (c *Conversation) verify() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.received != c.acknowledged {
		return fmt.Errorf("%s: %d messages were acknowledged and %d reached the agent", c.Session, c.acknowledged, c.received)
	}
	return nil
}
