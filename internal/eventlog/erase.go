package eventlog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

// erasing returns the statement that carries out an erasure, and its arguments after $2. One that
// reached this log from another has been carried out already.
func erasing(x *conversation.Erasure) (sql string, args []any) {
	switch {
	case x.LogID != "":
		return "", nil
	case x.MessageID != "":
		return blank(`message_id IS NOT NULL AND parley.message_key(log, message_id) = parley.message_key($1, $3)
			AND message_id = $3`, `e.payload`), []any{x.MessageID}
	case x.Sender != nil:
		// A stopped turn's text is the agent's, though its actor is whoever stopped it.
		return blank(`body IS NOT NULL AND (actor_kind, actor, on_behalf_of) = ($3, $4, $5) AND type <> $6`, `e.payload`),
			[]any{string(x.Sender.Kind), x.Sender.Name, x.Sender.OnBehalfOf, string(conversation.AgentError)}
	}
	var detailTypes []string
	for _, t := range conversation.DetailTypes {
		detailTypes = append(detailTypes, string(t))
	}
	// What an agent wrote in a payload is in the later checkpoints too. The next load makes them again.
	return `WITH blanked AS (` + blank(`seq = $3`, `CASE WHEN e.type = ANY($4)
			THEN ((replace(e.payload, '\u0000', '\u0020')::jsonb - 'message') #- '{approval,summary}')::text
			ELSE e.payload END`) + ` RETURNING e.log, e.seq, e.type)
		DELETE FROM parley.checkpoints c USING blanked b WHERE b.type = ANY($4) AND c.log = b.log AND c.seq >= b.seq`,
		[]any{x.Seq, detailTypes}
}

// blank erases the events of a log that meet a condition, and their copies: an event that a fork
// copied has the same seq and append id in every log of the lineage. With a copy go the edits that
// it got in its own log, and the message that a handoff became there.
func blank(condition, payload string) string {
	return `
		UPDATE parley.events e SET body = NULL, erased = true, payload = ` + payload + `
		FROM (
			WITH copies AS (
				SELECT c.log, c.seq, c.message_id, c.actor, c.on_behalf_of
				FROM parley.logs kin, (SELECT seq, append_id FROM parley.events WHERE log = $1 AND ` + condition + `) named, parley.events c
				WHERE kin.lineage = (SELECT lineage FROM parley.logs WHERE id = $1)
				  AND c.log = kin.id AND c.seq = named.seq AND c.append_id = named.append_id)
			SELECT log, seq FROM copies
			UNION
			SELECT m.log, m.seq FROM copies c, LATERAL (
				SELECT * FROM parley.events
				WHERE message_id IS NOT NULL AND parley.message_key(log, message_id) = parley.message_key(c.log, c.message_id)
				OFFSET 0) m
			WHERE c.log <> $1 AND (m.log, m.message_id, m.actor, m.on_behalf_of) = (c.log, c.message_id, c.actor, c.on_behalf_of)
		) taken
		WHERE e.log = taken.log AND e.seq = taken.seq AND` + ifWon
}

// SendersLike lists the users who wrote in a log and whose names read like this one. It reads the whole log.
func (s *Store) SendersLike(ctx context.Context, ref Ref, like conversation.Actor) ([]conversation.Actor, error) {
	rows, err := s.shared.Query(ctx, `
		SELECT DISTINCT actor_kind, actor, on_behalf_of FROM parley.events
		WHERE log = $1 AND actor_kind = $2 AND (body IS NOT NULL OR erased)
		  AND concat_ws('/', actor, nullif(on_behalf_of, '')) = $3`, ref.LogID, like.Kind, like.String())
	if err != nil {
		return nil, unavailable(err)
	}
	senders, err := pgx.CollectRows(rows, pgx.RowToStructByPos[conversation.Actor])
	return senders, unavailable(err)
}
