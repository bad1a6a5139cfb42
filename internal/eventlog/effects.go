package eventlog

import (
	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// fork is where the append's log branches off from another, if the append starts a fork.
func (p *pendingAppend) fork() *chat.ForkPoint {
	if forked, ok := p.Events[len(p.Events)-1].Payload.(*conversation.SessionForked); ok {
		return forked.Fork
	}
	return nil
}

func (p *pendingAppend) queueBefore(t *transaction) {
	if fork := p.fork(); fork != nil {
		t.queue(shareTexts, p.Namespace)
		t.queue(createFork, p.log, p.Namespace, fork.Seq, fork.LogID)
	} else if p.After.Seq == 0 {
		t.queue(createLog, p.log, p.Namespace)
	}
}

func (p *pendingAppend) queueAfter(t *transaction, o Options) {
	queue := func(sql string, args ...any) { t.queue(sql, append([]any{p.log, p.id}, args...)...) }
	session := p.State.Session
	p.queueRuns(t)
	for i := range p.Events {
		e := &p.Events[i]
		for _, f := range e.Files() {
			queue(addFileRef, f.ID, e.Seq)
		}
		switch e.Type {
		case chat.SessionForked:
			queue(copyEvents, p.fork().LogID, p.fork().Seq)
			queue(copyFileRefs, p.fork().LogID, p.fork().Seq)
			queue(addCheckpoint, e.Seq/CheckpointSpan, e.Seq, conversation.StateVersion, t.json(p.State))
			fallthrough
		case chat.SessionActivated, chat.SessionAdopted:
			queue(describeLog, session.Name, session.Project, nullTime(p.State.ClosedAt))
		case chat.SessionEnded, chat.SessionReopened:
			queue(describeLog, session.Name, session.Project, nullTime(p.State.ClosedAt))
			if o.Notices {
				queue(addNotice, e.Seq, p.Namespace, session.Name, t.json(e.Wire()), p.After.Epoch)
			}
		case chat.AgentActivated:
			if session.Project != "" {
				queue(recordActivation, e.Agent, e.Time)
			}
		case chat.HandoffOffered:
			if session.Project != "" {
				queue(recordOffer, e.Agent, e.Time, e.TextID())
			}
		case chat.TextErased:
			queue(dropEndedDrafts, openRuns(p.State))
			if first := e.Payload.(*conversation.TextErased).Erasure.FirstSeq; first > 0 {
				queue(blankSummaries, conversation.TypeKey(chat.HistorySummarized), first)
			}
		default:
		}
	}
}
