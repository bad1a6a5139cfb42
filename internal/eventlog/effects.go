package eventlog

import (
	"encoding/json"
	"fmt"

	"parley.dev/parley/internal/conversation"
)

// Some events change more than the log. Those statements share the append's transaction, and take
// the log and the append's id as $1 and $2, so that they do nothing unless it won.
const ifWon = ` EXISTS (SELECT FROM parley.logs WHERE id = $1 AND append_id = $2)`

// lockTexts orders forks, erasures and purges within a namespace, so that no copy escapes an erasure.
// Checkpoints hold copies too, and take shareTexts.
const (
	lockTexts  = `SELECT pg_advisory_xact_lock(hashtextextended('parley texts ' || $1, 0))`
	shareTexts = `SELECT pg_advisory_xact_lock_shared(hashtextextended('parley texts ' || $1, 0))`
)

const (
	createLog = `INSERT INTO parley.logs (id, namespace, lineage) VALUES ($1, $2, $1) ON CONFLICT DO NOTHING`

	createFork = `
		INSERT INTO parley.logs (id, namespace, seq, lineage)
		SELECT $1, namespace, $3, lineage FROM parley.logs WHERE id = $4 AND namespace = $2 AND purged_at IS NULL
		ON CONFLICT DO NOTHING`

	copyEvents = `
		INSERT INTO parley.events (log, append_id, message_id, body, ` + eventColumns + `)
		SELECT $1, append_id, message_id, body, ` + eventColumns + `
		FROM parley.events WHERE log = $3 AND seq <= $4 AND` + ifWon + ` ON CONFLICT DO NOTHING`

	describeLog = `UPDATE parley.logs SET session = $3, project = $4, closed_at = $5 WHERE id = $1 AND append_id = $2`

	recordActivation = `
		INSERT INTO parley.activations (log, agent, time) SELECT $1, $3, $4 WHERE` + ifWon + `
		ON CONFLICT (log, agent) DO UPDATE SET time = excluded.time`

	addNotice = `
		INSERT INTO parley.notices (log, seq, namespace, session, event) SELECT $1, $3, $4, $5, $6 WHERE` + ifWon + `
		ON CONFLICT DO NOTHING`
)

// slow reports whether the append works through a whole log, and so must not hold up others.
func (p *pendingAppend) slow() bool {
	last := &p.Events[len(p.Events)-1]
	return last.Type == conversation.SessionForked || last.Type == conversation.TextErased
}

func (p *pendingAppend) queueBefore(t *transaction) {
	if p.slow() {
		t.queue(lockTexts, p.Namespace)
	}
	if fork := p.Events[len(p.Events)-1].Payload.Fork; fork != nil {
		t.queue(createFork, p.log, p.Namespace, fork.Seq, fork.LogID)
	} else if p.After.Seq == 0 {
		t.queue(createLog, p.log, p.Namespace)
	}
}

func (p *pendingAppend) queueAfter(t *transaction, o Options) error {
	queue := func(sql string, args ...any) { t.queue(sql, append([]any{p.log, p.id}, args...)...) }
	session := p.State.Session
	for i := range p.Events {
		switch e := &p.Events[i]; e.Type {
		case conversation.SessionForked:
			queue(copyEvents, e.Payload.Fork.LogID, e.Payload.Fork.Seq)
			fallthrough
		case conversation.SessionActivated, conversation.SessionAdopted:
			queue(describeLog, session.Name, session.Project, nullTime(p.State.ClosedAt))
		case conversation.SessionEnded, conversation.SessionReopened:
			queue(describeLog, session.Name, session.Project, nullTime(p.State.ClosedAt))
			if o.Notices {
				event, err := json.Marshal(e)
				if err != nil {
					return fmt.Errorf("encoding a notice: %w", err)
				}
				queue(addNotice, e.Seq, p.Namespace, session.Name, string(event))
			}
		case conversation.AgentActivated:
			if session.Project != "" {
				queue(recordActivation, e.Agent, e.Time)
			}
		case conversation.TextErased:
			if sql, args := erasing(e.Payload.Erasure); sql != "" {
				queue(sql, args...)
			}
			queue(dropEndedDrafts, openRuns(p.State))
		default:
		}
	}
	return nil
}
