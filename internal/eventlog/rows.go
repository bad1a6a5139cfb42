package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/internal/conversation"
)

const appendSQL = `SELECT parley.append($1, $2)`

// A swap is a parley.swap, and a newEvent a parley.new_event, field for field.
type (
	swap struct {
		Log                          pgtype.UUID
		OldSeq, OldID, NewSeq, NewID int64
		FreshID                      string
	}
	newEvent struct {
		Log                          pgtype.UUID
		Seq, AppendID                int64
		Time                         time.Time
		Type, Agent                  string
		ActorKind, Actor, OnBehalfOf string
		MessageID, Payload           string
		Body                         []byte
	}
)

// learnTypes teaches a connection the types that parley.append takes, whose ids differ between databases.
func learnTypes(ctx context.Context, conn *pgx.Conn) error {
	names := []string{"parley._swap", "parley._new_event"}
	if _, known := conn.TypeMap().TypeForName(names[0]); known {
		return nil
	}
	types, err := conn.LoadTypes(ctx, names)
	conn.TypeMap().RegisterTypes(types)
	return err
}

func (p *pendingAppend) encode() error {
	log := pgtype.UUID{Bytes: p.log, Valid: true}
	p.swap = swap{log, p.After.Seq, p.After.AppendID, p.State.Seq, p.id, p.FreshID}
	p.rows = make([]newEvent, len(p.Events))
	for i := range p.Events {
		e := &p.Events[i]
		payload, err := encodePayload(e.Payload)
		if err != nil {
			return err
		}
		p.rows[i] = newEvent{
			log, e.Seq, p.id, e.Time, string(e.Type), e.Agent,
			string(e.Actor.Kind), e.Actor.Name, e.Actor.OnBehalfOf, e.TextID(), payload, []byte(e.Payload.Text),
		}
		p.bytes += len(e.Payload.Text)
	}
	return nil
}

func rowsOf(batch []*pendingAppend) (swaps []swap, events []newEvent) {
	swaps, events = make([]swap, len(batch)), make([]newEvent, 0, 2*len(batch))
	for i, p := range batch {
		swaps[i], events = p.swap, append(events, p.rows...)
	}
	return swaps, events
}

// encodePayload gives all of a payload but its text.
func encodePayload(p conversation.Payload) (string, error) {
	p.Text = ""
	encoded, err := json.Marshal(&p)
	if err != nil {
		return "", fmt.Errorf("encoding an event: %w", err)
	}
	return string(encoded), nil
}

// eventColumns are what scanEvent takes, before a last column with the text or NULL.
const eventColumns = `seq, time, erased, type, agent, actor_kind, actor, on_behalf_of, payload`

func scanEvent(row pgx.CollectableRow) (e conversation.Event, err error) {
	var (
		payload, body pgtype.DriverBytes
		erased        bool
	)
	err = row.Scan(&e.Seq, &e.Time, &erased, (*string)(&e.Type), &e.Agent,
		(*string)(&e.Actor.Kind), &e.Actor.Name, &e.Actor.OnBehalfOf, &payload, &body)
	if err != nil {
		return e, err
	}
	if err = json.Unmarshal(payload, &e.Payload); err != nil {
		return e, fmt.Errorf("decoding event %d: %w", e.Seq, err)
	}
	e.Time, e.Payload.Text, e.Payload.Erased = e.Time.UTC(), string(body), erased
	return e, nil
}
