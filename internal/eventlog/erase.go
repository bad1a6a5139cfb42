package eventlog

import (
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
// copied has the same seq and append id in every log of the lineage.
func blank(condition, payload string) string {
	return `
		UPDATE parley.events e SET body = NULL, erased = true, payload = ` + payload + `
		FROM parley.logs kin, (SELECT seq, append_id FROM parley.events WHERE log = $1 AND ` + condition + `) named
		WHERE kin.lineage = (SELECT lineage FROM parley.logs WHERE id = $1)
		  AND e.log = kin.id AND e.seq = named.seq AND e.append_id = named.append_id AND` + ifWon
}
