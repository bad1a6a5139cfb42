package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/bench/report"
	"parley.dev/parley/hack/bench/rig"
)

const (
	turnLength      = 200 * time.Millisecond
	messagesPerTurn = 3
)

// handover times from the agent's answer to the next turn reaching it, when messages are pending.
func (b *bench) handover(ctx context.Context) error {
	return b.compare(ctx, rig.Shape{Conversations: 50, RiverConnections: 6},
		func(ctx context.Context, conversations []*load.Conversation) ([]float64, error) {
			var gaps load.Samples
			end := time.Now().Add(b.Duration)
			ctx, cancel := load.Bound(ctx, b.Duration)
			defer cancel()
			err := load.Each(ctx, conversations, len(conversations), func(ctx context.Context, c *load.Conversation) error {
				// The turns end evenly spread, and not all in the same instant.
				offset := turnLength * time.Duration(slices.Index(conversations, c)) / time.Duration(len(conversations))
				if err := load.Sleep(ctx, offset); err != nil {
					return err
				}
				return talkOver(ctx, c, end, &gaps)
			})
			return []float64{gaps.Percentile(50), gaps.Percentile(99)}, err
		},
		report.Comparison{Ratio: "handover", Measure: "Handover, 50 conversations, p50", Unit: "ms", Goal: report.AtMost(0.5)},
		report.Comparison{Ratio: "handoverP99", Measure: "Handover, 50 conversations, p99", Unit: "ms", Goal: report.AtMost(0.5)})
}

// talkOver keeps sending during the agent's turns until end.
func talkOver(ctx context.Context, c *load.Conversation, end time.Time, gaps *load.Samples) error {
	c.Hold(true)
	defer c.Hold(false)
	first, err := c.Exchange(ctx)
	if err != nil {
		return err
	}
	for turn := first.Turn; ; {
		if err := sendDuring(ctx, c, turn); err != nil {
			return err
		}
		ended := time.Now()
		if err := turn.Answer(); err != nil {
			return err
		}
		if turn, err = c.Next(ctx); err != nil {
			return err
		}
		if !turn.CaughtUp() {
			return fmt.Errorf("%s: the pending messages did not become one turn", c.Session)
		}
		if gaps.Add(turn.Arrived.Sub(ended)); turn.Arrived.After(end) {
			return turn.Answer()
		}
	}
}

// sendDuring returns when the turn is to end. That is late if the system is slow to acknowledge, so
// that a slow send is never counted as a slow handover.
func sendDuring(ctx context.Context, c *load.Conversation, turn load.Turn) error {
	const interval = turnLength / (messagesPerTurn + 1)
	for at := interval; at < turnLength; at += interval {
		time.Sleep(time.Until(turn.Arrived.Add(at)))
		if err := c.Send(ctx); err != nil {
			return err
		}
	}
	return load.Sleep(ctx, time.Until(turn.Arrived.Add(turnLength)))
}
