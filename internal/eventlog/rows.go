package eventlog

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/internal/conversation"
)

// appendRows are the arguments of parley.append.
type appendRows struct {
	swaps, events rowArray
}

var spareRows = sync.Pool{New: func() any { return new(appendRows) }}

func (r *appendRows) encode(batch []*pendingAppend) error {
	r.swaps.reset()
	r.events.reset()
	for _, p := range batch {
		r.swaps.row().uuid(p.log).bigint(p.After.Seq).bigint(p.After.AppendID).bigint(p.State.Seq).bigint(p.id).text(p.FreshID).
			interval(dueIn(p.Summary)).text(strings.Join(p.Summary.Runners, ",")).bigint(int64(p.Summary.Pending)).
			time(p.Summary.Oldest).bigint(p.lifecycleSeq())
		for i := range p.Events {
			e := &p.Events[i]
			payload, err := json.Marshal(e.Payload)
			if err != nil {
				return fmt.Errorf("encoding an event: %w", err)
			}
			r.events.row().uuid(p.log).bigint(e.Seq).bigint(p.id).time(e.Time).text(string(e.Type)).text(e.Agent).
				text(string(e.Actor.Kind)).text(e.Actor.Name).text(e.Actor.OnBehalfOf).
				text(e.Key()).text(string(payload)).bytea(e.Text).bytea(e.Structure)
		}
	}
	return nil
}

func scanEvent(row pgx.CollectableRow) (e conversation.Event, _ error) {
	var payload, body, structure pgtype.DriverBytes
	if err := row.Scan(&e.Seq, &e.Time, &e.Erased, (*string)(&e.Type), &e.Agent,
		(*string)(&e.Actor.Kind), &e.Actor.Name, &e.Actor.OnBehalfOf, &payload, &body, &structure); err != nil {
		return e, err
	}
	e.Time, e.Text, e.Structure = e.Time.UTC(), string(body), string(structure)
	err := e.Decode(payload)
	return e, err
}
