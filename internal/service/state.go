package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

const previewBytes = 1 << 10

// A StateQuery asks for the state at a past seq or, if At is nil, for the present one and the caller's actions.
type StateQuery struct {
	At         *int64
	OnBehalfOf string
}

func (c *Call) state(ctx context.Context, q StateQuery) (*chat.Snapshot, error) {
	o := conversation.Outlook{Now: c.Engine.Now(), By: c.actor(q.OnBehalfOf), ReopenWindow: c.ReopenWindow}
	ref, err := c.logToPage(ctx)
	if err := cmp.Or(conversation.CheckActor(o.By).Err(), err); err != nil {
		return nil, err
	}
	if q.At != nil {
		// The past is given as it looked then, which leaves out the project's other sessions.
		if o.State, err = c.Engine.StateAt(ctx, ref, *q.At); err == nil {
			o.Now = o.State.Time
		}
	} else if o.State, err = c.Engine.State(ctx, ref); err == nil {
		o.Activations, err = c.Engine.Activations(ctx, ref, o.State)
	}
	if err != nil {
		return nil, err
	}
	snapshot := &chat.Snapshot{State: o.View(), LogID: ref.LogID, Epoch: c.epoch, Derived: o.Derived(), Actions: []chat.Action{}}
	if q.At == nil && c.Resource == Sessions {
		snapshot.Actions = c.authorize(ctx, o.Actions())
	}
	if snapshot.Derived.Previews, err = c.previews(ctx, ref, o.State); err != nil {
		return nil, err
	}
	return snapshot, c.showApprovals(ctx, ref, o.State, snapshot)
}

func (c *Call) previews(ctx context.Context, ref engine.Ref, s *conversation.State) (map[int64]string, error) {
	previews := map[int64]string{}
	for few := range slices.Chunk(s.WaitingTexts(), conversation.MaxPending) { // whole texts are large
		events, err := c.Engine.Texts(ctx, ref, few...)
		if err != nil {
			return nil, err
		}
		for i := range events {
			previews[events[i].Seq] = strings.Clone(conversation.Clip(preview(events[i].Content), previewBytes))
		}
	}
	return previews, nil
}

// preview is a message's text or, if it has none, the names of its parts.
func preview(c conversation.Content) string {
	if c.Text != "" {
		return c.Text
	}
	var names []string
	for _, p := range c.Body().Parts {
		names = append(names, "["+cmp.Or(p.Name, string(p.Type))+"]")
	}
	return strings.Join(names, " ")
}

// verify compares field by field as JSON, which is all of a state that is ever stored.
func (c *Call) verify(ctx context.Context, at int64) (*chat.Verification, error) {
	ref, kept, _, err := c.open(ctx, Cursor{})
	if err == nil && at > 0 {
		kept, err = c.Engine.StateAt(ctx, ref, at)
	}
	if err != nil {
		return nil, err
	}
	folded, err := c.Engine.Refold(ctx, ref, kept.Seq, shareWait)
	if err != nil {
		return nil, err
	}
	var inLog, found map[string]json.RawMessage
	if err := errors.Join(splitFields(folded, &inLog), splitFields(kept, &found)); err != nil {
		return nil, err
	}
	v := &chat.Verification{LogID: ref.LogID, Seq: kept.Seq, Differences: []chat.Difference{}}
	fields := maps.Clone(inLog)
	maps.Copy(fields, found)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if want, got := string(inLog[field]), string(found[field]); want != got {
			v.Differences = append(v.Differences, chat.Difference{In: "the stored state's " + field, Log: want, Found: got})
		}
	}
	return v, nil
}

func splitFields(s *conversation.State, into *map[string]json.RawMessage) error {
	document, err := json.Marshal(s)
	return cmp.Or(err, json.Unmarshal(document, into))
}
