package conversation

import "parley.dev/parley/api/chat"

// HistorySummarized holds a text that stands for one agent's history before FirstSeq.
type HistorySummarized struct {
	ThroughSeq int64 `json:"throughSeq,omitempty"`
	FirstSeq   int64 `json:"firstSeq,omitempty"`
}

func (p *HistorySummarized) apply(s *State, e *Event) error {
	return s.changeTurn(e, func(q *Queue, _ *Turn) { q.Summary = SummaryRef{e.Seq, p.ThroughSeq, p.FirstSeq} })
}

// HistoryNarrowed records what one agent is no longer sent.
type HistoryNarrowed struct {
	LeftOut *chat.LeftOut `json:"leftOut,omitempty"`
}

func (p *HistoryNarrowed) apply(s *State, e *Event) error {
	if p.LeftOut == nil {
		return errIncomplete
	}
	return s.changeTurn(e, func(q *Queue, _ *Turn) { q.LeftOut = *p.LeftOut })
}

// MessageReplaced takes a message and all that followed out of the conversation.
type MessageReplaced struct {
	MessageID string         `json:"messageId,omitempty"`
	Replaced  *chat.Replaced `json:"replaced,omitempty"`
}

func (p *MessageReplaced) apply(s *State, e *Event) error {
	if p.Replaced == nil {
		return errIncomplete
	}
	s.ReplacedSeq = e.Seq
	s.dropSummaries(p.Replaced.TurnSeq)
	for i := range s.Queues {
		if q := &s.Queues[i]; q.Last != nil && q.Last.Ending.Seq >= p.Replaced.TurnSeq {
			q.Last = new(*q.Last)
			q.Last.Messages = nil // so that it cannot be continued
		}
	}
	return nil
}

// dropSummaries forgets the summaries that reach as far as seq. 0 is no event.
func (s *State) dropSummaries(seq int64) {
	for i := range s.Queues {
		if q := &s.Queues[i]; 0 < seq && seq < q.Summary.FirstSeq {
			q.Summary = SummaryRef{}
		}
	}
}
