package prompt

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// Fallbacks lists what to leave out, in turn, if the agent refuses the prompt: first the turns that
// it refused before, then more and more of what is oldest, and last everything. There are at most four.
func (p *Prompt) Fallbacks() (all []chat.LeftOut) {
	leftOut, rest, shares := p.LeftOut, p.History, []int{2, 4, 16}
	if p.HasRefused() {
		leftOut.RefusedBefore = p.Seq
		all, rest, shares = append(all, leftOut), p.Without(leftOut).History, []int{2, 8}
	}
	size := totalBytes(rest)
	for _, share := range shares {
		if kept := newest(rest, size/share); len(kept) > 0 && len(kept) < len(rest) {
			rest, leftOut.Before = kept, kept[0].Place
			all = append(all, leftOut)
		}
	}
	if len(rest) > 0 || p.Summary != nil {
		if leftOut.Before = p.Seq; p.Summary != nil {
			leftOut.SummaryBefore = p.Seq
		}
		all = append(all, leftOut)
	}
	return all
}

// HasRefused reports whether the history holds a turn that the agent refused. The first fallback then leaves out only those.
func (p *Prompt) HasRefused() bool {
	return slices.ContainsFunc(p.History, func(u *Utterance) bool { return u.Refused })
}

// KeepsBeingCutOff reports whether the agent has twice refused to go on in the middle of a reply.
// Such a call cannot be repeated, so the next one starts without those turns.
func (p *Prompt) KeepsBeingCutOff() bool {
	n := 0
	for _, u := range p.History {
		if u.Refused && u.Kind == chat.KindCutShort {
			n++
		}
	}
	return n >= 2
}

// Without returns the prompt with part of its history left out.
func (p Prompt) Without(l chat.LeftOut) Prompt {
	kept := from(p.History, l.Before)
	p.Omitted += count(p.History[:len(p.History)-len(kept)])
	p.History = slices.DeleteFunc(slices.Clone(kept), func(u *Utterance) bool { return u.Refused && u.Place < l.RefusedBefore })
	if p.Summary != nil && p.Summary.Place < l.SummaryBefore {
		p.Summary = nil
	}
	return p
}
