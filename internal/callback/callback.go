// Package callback makes and checks the tokens by which agents report on their runs. A token is a
// signature, so any replica can check it and nothing is stored for it.
package callback

import (
	"context"
	"crypto/hmac"
	"strconv"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// ErrBadToken refuses a token that Parley did not make for the run that it is used on.
var ErrBadToken = chat.Refuse(chat.Unauthorized, "the header %s must hold the token that came with this run", chat.HeaderRunToken)

// A Run is what a token opens.
type Run struct {
	eventlog.Ref
	Backend string
	ID      conversation.RunID
	// Deadline is when the run times out, in case it leaves Parley by a callback.
	Deadline time.Time
}

func (r Run) token(key eventlog.Key) string {
	deadline := r.Deadline.UnixMilli()
	return strconv.FormatInt(deadline, 10) + "." + key.Sign("report on run %q %q %q %d %d %d", r.Namespace, r.Backend, r.LogID, r.ID.Seq, r.ID.Epoch, deadline)
}

// An Issuer makes and checks tokens.
type Issuer struct {
	DB *eventlog.Store
	// AdvertiseURL is where agents reach this Parley.
	AdvertiseURL string
}

// Issue returns where and how an agent reports on a run.
func (i *Issuer) Issue(ctx context.Context, r Run) (chat.Callback, error) {
	key, err := i.DB.SigningKey(ctx)
	path := chat.Prefix + "/namespaces/" + r.Namespace + "/backends/" + r.Backend + "/runs/" + r.LogID + "." + conversation.Place(r.ID.Seq, r.ID.Epoch)
	return chat.Callback{URL: i.AdvertiseURL + path, Path: path, Token: r.token(key)}, err
}

// Verify returns the run that the last steps of a callback's path name, if the token opens it.
func (i *Issuer) Verify(ctx context.Context, namespace, backend, id, token string) (Run, error) {
	key, err := i.DB.SigningKey(ctx)
	if err != nil {
		return Run{}, err
	}
	logID, place, _ := strings.Cut(id, ".")
	seq, epoch, _ := strings.Cut(place, ".")
	deadline, _, _ := strings.Cut(token, ".")
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // if it is none, the token does not fit
		return n
	}
	r := Run{eventlog.Ref{Namespace: namespace, LogID: logID}, backend, conversation.RunID{Seq: number(seq), Epoch: number(epoch)}, time.UnixMilli(number(deadline))}
	if !hmac.Equal([]byte(token), []byte(r.token(key))) {
		return Run{}, ErrBadToken
	}
	return r, nil
}

// Redact takes a token, if there is one, out of an agent's error.
func Redact(text, token string) string {
	if token == "" {
		return text
	}
	return strings.ReplaceAll(text, token, "[redacted]")
}
