package eventlog

import (
	"context"
	"encoding/json"
	"strings"
	"time"
	"uuid"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

const (
	// batchEvents is how many events one transaction of an erasure or a purge works through.
	batchEvents = 4096
	// abandonedAfter is how long an erasure may make no progress before the leader takes it over.
	abandonedAfter = 5 * time.Second
	nearestSenders = 8
)

// An Erasure has been accepted, and stays in the database until it is finished.
type Erasure struct {
	ID string
	Ref
	// After is where the log ended when it was accepted.
	After int64
	What  chat.Erasure
	By    chat.Actor
}

// AcceptErasure stores an erasure, so that it is finished whatever becomes of this replica.
func (s *Store) AcceptErasure(ctx context.Context, x Erasure) (Erasure, error) {
	x.ID = uuid.New().String()
	return x, s.in(x.Namespace).exec(ctx, insertErasure, x.ID, x.LogID, x.After, x.What, x.By)
}

// AbandonedErasures lists those that nobody is working on.
func (s *Store) AbandonedErasures(ctx context.Context) ([]Erasure, error) {
	return s.background().query(ctx, pgx.RowToStructByPos[Erasure], selectAbandonedErasures, abandonedAfter)
}

// Blank removes the texts that an erasure names from the events after one seq and up to another, and
// from their copies in forks. It locks no log's head, so appends go on meanwhile. It can be repeated.
func (s *Store) Blank(ctx context.Context, x Erasure, after, last int64) error {
	for after < last {
		end := last
		if x.What.Sender != nil { // the others are found by an index
			end = min(last, after+batchEvents)
		}
		sql, args := blanking(x.What, after, end)
		var b pgx.Batch
		b.Queue(lockTexts, x.Namespace)
		b.Queue(sql, append([]any{x.LogID, string(agentDetails)}, args...)...)
		b.Queue(renewErasure, x.ID)
		if err := s.in(x.Namespace).slow().run(ctx, &b); err != nil {
			return err
		}
		after = end
	}
	return nil
}

// FinishErasure forgets an erasure that every log it reached has on record. The checkpoints that hold
// what an agent wrote in the erased event go too, and the next load makes them again. So do the files
// that only erased events named.
func (s *Store) FinishErasure(ctx context.Context, x Erasure) error {
	var b pgx.Batch
	b.Queue(lockTexts, x.Namespace)
	b.Queue(deleteErasedCheckpoints, x.LogID, x.What.Seq, string(agentDetails))
	b.Queue(deleteErasure, x.ID)
	var released []FileRef
	collect(&b, &released, pgx.RowToStructByPos[FileRef], releaseErasedFiles, x.LogID, x.Namespace)
	if err := s.in(x.Namespace).slow().confirmed().run(ctx, &b); err != nil {
		return err
	}
	return s.collectFiles(ctx, released)
}

// agentDetails is [conversation.AgentDetails] as JSON.
var agentDetails, _ = json.Marshal(conversation.AgentDetails) // a map of strings always encodes

// blanking returns the statement that carries out an erasure, and its arguments after the log's id and agentDetails.
func blanking(x chat.Erasure, after, last int64) (sql string, args []any) {
	switch {
	case x.MessageID != "":
		return blankMessage, []any{x.MessageID, last}
	case x.Sender != nil:
		return blankSender, []any{after, last, x.Sender.Kind, x.Sender.Name, x.Sender.OnBehalfOf}
	}
	first := x.Seq
	if x.WithSteps {
		first = x.FirstSeq
	}
	return blankEvent, []any{x.Seq, first, chat.TurnStepped}
}

// SendersNear lists a few of the users who wrote in a log, those whose names are most like this one
// first. It reads the whole log.
func (s *Store) SendersNear(ctx context.Context, ref Ref, like chat.Actor) ([]chat.Actor, error) {
	name := like.String()
	lastWord := name[strings.LastIndexAny(name, "/:")+1:]
	return s.in(ref.Namespace).slow().query(ctx, pgx.RowToStructByPos[chat.Actor], selectSendersNear, ref.LogID, like.Kind, name, lastWord, nearestSenders)
}
