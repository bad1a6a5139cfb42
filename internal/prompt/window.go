package prompt

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Request says how much history a backend takes.
type Request struct {
	HistoryBytes int
	// Backend names the AgentBackend as it is now. What an earlier version refused is sent again.
	Backend string
	// Summarizes asks for [Prompt.Unsummarized] too.
	Summarizes bool
}

// HasHistory reports whether there is any to read.
func (p *Prompt) HasHistory(r Request) bool { return r.HistoryBytes > 0 && p.Omitted > 0 }

// ReadHistory gives the prompt its history. kept is what the agent's last call returned, or zero.
func (p *Prompt) ReadHistory(log Log, kept History, r Request) (History, error) {
	s := scope{agent: p.Agent, limit: r.HistoryBytes, floor: p.LeftOut.Before, refusedBefore: p.LeftOut.RefusedBefore}
	summarized := p.LeftOut.SummaryBefore
	if p.Summary != nil && p.Summary.Place < summarized {
		p.Summary = nil
	}
	if p.Summary != nil {
		summarized, p.Summary.Content = p.Summary.Place+1, p.Summary.clipped(r.HistoryBytes/4)
	}
	if p.Summary != nil || r.Summarizes {
		s.limit -= r.HistoryBytes / 4
	}
	if s.reach, s.floor = s.limit, max(s.floor, summarized); r.Summarizes {
		s.reach, s.floor = 2*s.limit, summarized
	}
	h, err := kept.extended(log, s, p.Seq-1)
	if err != nil {
		return h, err
	}
	if h.whole && (s.floor == 0 || p.Summary != nil && s.floor == summarized) { // so what was replaced or summarized is not missed
		p.Omitted = count(h.utterances)
	}
	*p = p.WithHistory(from(h.utterances, p.LeftOut.Before), s.limit)
	if r.Summarizes {
		// Messages that were read together are summarized together.
		p.Unsummarized = slices.DeleteFunc(slices.Clone(h.utterances[:len(h.utterances)-len(p.History)]), func(u *Utterance) bool {
			return u.Refused || len(p.History) > 0 && u.Place == p.History[0].Place
		})
	}
	return h, nil
}

// WithHistory returns a prompt that has no history yet with as much of one as goes in a number of bytes.
func (p Prompt) WithHistory(history []*Utterance, bytes int) Prompt {
	p.History = paired(window(history, bytes))
	p.Omitted -= count(p.History)
	return p
}

// window returns the end of a history that fits in a number of bytes. If that is not all of it, it
// starts somewhere between the full size and half of it, at the entry whose place is the roundest
// number in binary. That entry stays the roundest for many turns, on any replica and with nothing
// stored, so that providers' prompt caches hit.
func window(history []*Utterance, bytes int) []*Utterance {
	start, roundest, size := len(history), -1, 0
	for i, u := range slices.Backward(history) {
		if size += u.Bytes(); size > bytes {
			return history[start:]
		}
		if i == 0 {
			break
		}
		switch roundness := bits.Len64(uint64(u.Place ^ history[i-1].Place)); {
		case size < bytes/2:
			start = i
		case roundness > roundest:
			start, roundest = i, roundness
		}
	}
	return history
}

// from returns the utterances from a place on.
func from(history []*Utterance, place int64) []*Utterance {
	i, _ := slices.BinarySearchFunc(history, place, func(u *Utterance, place int64) int { return cmp.Compare(u.Place, place) })
	return history[i:]
}

// newest returns the end of a history that fits in a number of bytes, in whole turns' messages.
func newest(history []*Utterance, bytes int) []*Utterance {
	for _, u := range slices.Backward(history) {
		if bytes -= u.Bytes(); bytes < 0 {
			return from(history, u.Place+1)
		}
	}
	return history
}

// resumes says where the history goes on after a summary that an agent gave through a seq, or is 0
// if that covers nothing. A message that queued is read after events with higher seqs, so this goes
// by the order of the history.
func (p *Prompt) resumes(throughSeq int64) (place int64) {
	all := slices.Clone(p.History)
	if p.Summary != nil {
		all = slices.Insert(all, 0, p.Summary)
	}
	for _, m := range p.Messages {
		all = append(all, &Utterance{Seq: m.Seq, Place: p.Seq})
	}
	i := slices.IndexFunc(all, func(u *Utterance) bool { return u.Seq == throughSeq })
	switch {
	case throughSeq <= 0:
		return 0
	case i < 0:
		return min(throughSeq, p.Seq) + 1
	case i+1 < len(all) && all[i+1].Place == all[i].Place:
		return all[i].Place
	}
	return all[i].Place + 1
}
