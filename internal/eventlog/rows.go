package eventlog

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/internal/conversation"
)

const appendSQL = `SELECT parley.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`

// columnsOf turns appends into the arrays that parley.append takes.
func columnsOf(batch []*pendingAppend) []any {
	n, events := len(batch), 0
	for _, p := range batch {
		events += len(p.Events)
	}
	var (
		logs, freshIDs   = make([]pgtype.UUID, n), make([]string, n)
		oldSeqs, oldIDs  = make([]int64, n), make([]int64, n)
		newSeqs, newIDs  = make([]int64, n), make([]int64, n)
		appends, seqs    = make([]int32, events), make([]int64, events)
		times, bodies    = make([]time.Time, events), make([][]byte, events)
		types, agents    = make([]string, events), make([]string, events)
		kinds, actors    = make([]string, events), make([]string, events)
		behalfs          = make([]string, events)
		messageIDs, rest = make([]string, events), make([]string, events)
	)
	row := 0
	for i, p := range batch {
		logs[i], freshIDs[i] = pgtype.UUID{Bytes: p.log, Valid: true}, p.FreshID
		oldSeqs[i], oldIDs[i] = p.After.Seq, p.After.AppendID
		newSeqs[i], newIDs[i] = p.State.Seq, p.id
		for j := range p.Events {
			e := &p.Events[j]
			appends[row], seqs[row], times[row] = int32(i+1), e.Seq, e.Time
			types[row], agents[row] = string(e.Type), e.Agent
			kinds[row], actors[row], behalfs[row] = string(e.Actor.Kind), e.Actor.Name, e.Actor.OnBehalfOf
			messageIDs[row], rest[row], bodies[row] = e.TextID(), p.payloads[j], []byte(e.Payload.Text)
			row++
		}
	}
	return []any{
		logs, oldSeqs, oldIDs, newSeqs, newIDs, freshIDs,
		appends, seqs, times, types, agents, kinds, actors, behalfs, messageIDs, rest, bodies,
	}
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
