// Package webhook speaks Parley's own protocol: a turn is posted as JSON, and
// the answer is one JSON object, a stream of them, or 202 from an agent that reports by callback.
package webhook

import (
	"bytes"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

const (
	streamType = "application/x-ndjson"
	fullAnswer = `{"text": "Hello", "usage": {"inputTokens": 1, "outputTokens": 1}, "approval": {"summary": "Deploy?"}}`

	// JSON may spell one byte of text with six.
	maxLine = 6*conversation.MaxReplyBytes + 64<<10

	// How long the end of a stream may lag behind its answer before the connection is given up.
	drainTimeout = 250 * time.Millisecond
)

var commonHeader = http.Header{
	"Content-Type":    {"application/json"},
	"Accept":          {"application/json, " + streamType},
	"Accept-Encoding": {"identity"},
	"User-Agent":      {"parley"},
}

// lenient mends what it can, because a turn that fails is not redone.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// An Agent is a webhook.
type Agent struct {
	transport http.RoundTripper
	url       *url.URL
	signer    *standardwebhooks.Webhook
}

// New returns the agent at u. With a key, its requests are signed.
func New(transport http.RoundTripper, u *url.URL, key string) (*Agent, error) {
	a := &Agent{transport: transport, url: u}
	if key == "" {
		return a, nil
	}
	var err error
	if a.signer, err = standardwebhooks.NewWebhook(key); err != nil || key == "whsec_" {
		return nil, errors.New(`a signing key is "whsec_" and then base64; make one with: echo "whsec_$(openssl rand -base64 32)"`)
	}
	return a, nil
}

// Send posts the turn and reads the answer.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	turn, deadline, err := request(ctx, x)
	if err != nil {
		return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: fmt.Errorf("signing the turn's URLs: %w", err)}
	}
	body, err := json.Marshal(turn, lenient)
	if err != nil {
		return fmt.Errorf("encoding the turn: %w", err)
	}
	header, err := a.header(turn, body)
	if err != nil {
		return fmt.Errorf("signing the turn: %w", err)
	}
	req := http.Request{
		Method: http.MethodPost, URL: a.url, Header: header,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	resp, err := a.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	if resp.StatusCode == http.StatusAccepted {
		drain(resp.Body)
		x.Accepted = deadline
		return nil
	}
	if strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), streamType) {
		return readStream(ctx, resp.Body, x)
	}
	return readWhole(resp.Body, x)
}

func request(ctx context.Context, x *exchange.Exchange) (turn *chat.Prompt, deadline time.Time, err error) {
	timeout, _ := ctx.Deadline()
	timeLeft := max(time.Until(timeout), 0)
	var sign func(fileID string) string
	if x.Prompt.HasFiles() {
		if sign, err = x.Files.Signer(ctx, timeLeft); err != nil {
			return nil, deadline, err
		}
	}
	turn = x.Prompt.Wire(sign)
	turn.Namespace, turn.Session, turn.LogID, turn.Epoch = x.Namespace, x.Session, x.LogID, x.Epoch
	turn.Callback, deadline, err = x.Run.Callback(ctx, timeLeft)
	x.RunToken = turn.Callback.Token
	return turn, deadline, err
}

func (a *Agent) header(r *chat.Prompt, body []byte) (http.Header, error) {
	if a.signer == nil {
		return commonHeader, nil
	}
	// The id is the same for every attempt at one call, and differs when the turn resumes.
	id := r.LogID + "_" + r.Agent + "_" + strconv.Itoa(r.Turn)
	if r.Decision != nil {
		id += "_" + r.Decision.Approval
	}
	if r.Epoch > 0 {
		id += "_e" + strconv.FormatInt(r.Epoch, 10)
	}
	now := time.Now()
	signature, err := a.signer.Sign(id, now, body)
	header := commonHeader.Clone()
	header["Webhook-Id"] = []string{id}
	header["Webhook-Timestamp"] = []string{strconv.FormatInt(now.Unix(), 10)}
	header["Webhook-Signature"] = []string{signature}
	return header, err
}
