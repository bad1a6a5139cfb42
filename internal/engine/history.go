package engine

import (
	"context"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/prompt"
)

// Prompt makes the prompt for an agent's open turn in state.
func (e *Engine) Prompt(ctx context.Context, ref Ref, state *conversation.State, agent string, r prompt.Request) (prompt.Prompt, error) {
	q := state.Queue(agent)
	texts, err := e.Texts(ctx, ref, prompt.MissingTexts(q)...)
	if err != nil {
		return prompt.Prompt{}, err
	}
	p := prompt.New(q, texts, r)
	p.RewrittenSeq = max(state.ErasedSeq, state.ReplacedSeq)
	if !p.HasHistory(r) {
		return p, nil
	}
	err = e.readHistory(ctx, ref, &p, r)
	return p, e.confirmDamage(ctx, ref, err)
}

// readHistory keeps each agent's history with the session, so that a turn reads only what was said since the last.
func (e *Engine) readHistory(ctx context.Context, ref Ref, p *prompt.Prompt, r prompt.Request) error {
	s, err := e.open(ctx, ref)
	if err != nil {
		return err
	}
	err = e.load(ctx, s, false)
	state, epoch, kept, log := s.state, s.head.Epoch, s.histories[p.Agent], historyLog{ctx, e, ref, s.recent}
	if e.close(s); err != nil {
		return err
	}
	if kept, err = p.ReadHistory(log, kept, r); err != nil {
		return err
	}
	if s, err = e.open(ctx, ref); err != nil {
		return err
	}
	defer e.close(s)
	// A turn reads no further than its own start, and so misses a replacement after that.
	if s.state != nil && !rewritten(state, s.state) && state.ReplacedSeq < p.Seq && s.head.Epoch == epoch {
		if s.histories == nil {
			s.histories = map[string]prompt.History{}
		}
		s.histories[p.Agent] = kept
	}
	return nil
}

// rewritten reports whether what was read of a log at one state no longer holds at a later one.
func rewritten(before, after *conversation.State) bool {
	return before.ErasedSeq != after.ErasedSeq || before.ReplacedSeq != after.ReplacedSeq
}

// A historyLog is a [prompt.Log] that reads from memory what it can.
type historyLog struct {
	ctx    context.Context //nolint:containedctx // it lasts for one read of a history
	engine *Engine
	ref    Ref
	recent recent
}

func (l historyLog) Events(first, last int64) ([]conversation.Event, error) {
	if l.recent.at(first) != nil && l.recent.at(last) != nil {
		return l.recent[first-l.recent[0].Seq : last-l.recent[0].Seq+1], nil
	}
	return l.engine.events(l.ctx, l.ref, eventlog.Range{First: first, Last: last})
}

func (l historyLog) Contents(seqs []int64, bytes int) (found []conversation.Event, _ error) {
	for _, seq := range seqs {
		e := l.recent.at(seq)
		if e == nil {
			break
		}
		found = append(found, *e)
	}
	if found != nil {
		return found, nil
	}
	return l.engine.contents(l.ctx, l.ref, seqs, bytes)
}
