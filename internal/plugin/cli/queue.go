package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

func (p *plugin) queueCommand() *cobra.Command {
	var agent string
	cmd := p.stateCommand("queue SESSION", "Show what each agent is doing and what is pending",
		func(_ context.Context, _ *chat.Session, state *chat.Snapshot, args []string) error {
			if agent != "" {
				if state.Queue(agent) == nil {
					return noQueue(agent, args[0])
				}
				state.Queues = slices.DeleteFunc(state.Queues, func(q chat.Queue) bool { return q.Agent != agent })
			}
			return p.show(state, func(w io.Writer) { printState(w, state, time.Now()) })
		})
	cmd.Flags().StringVarP(&agent, "agent", "a", "", "Show only this agent")
	completeFlag(cmd, "agent", p.completion(p.agentNames))
	return cmd
}

// printState shows a state for people, with ages as of now.
func printState(w io.Writer, s *chat.Snapshot, now time.Time) {
	const textWidth = 48
	fmt.Fprintf(w, "session/%s at seq %d: %s\n", s.Session.Name, s.Seq, wording.Session(&s.State))

	agents := table{{"AGENT", "PENDING", "DOING"}}
	pending := table{{"AGENT", "#", "MESSAGE", "SENDER", "AGE", "TEXT"}}
	handoffs := table{{"HANDOFF", "FROM", "TO", "SUMMARY"}}
	for i := range s.Queues {
		q := &s.Queues[i]
		agents.add(q.Agent, wording.Backlog(q), wording.Activity(q))
		for at, m := range q.Pending {
			pending.add(q.Agent, fmt.Sprint(at+1)+wording.Steering(m.Steer), m.ID, m.Sender.String(), age(m.SentAt, now),
				wording.Excerpt(s.Derived.Previews[m.Text.Seq], textWidth))
		}
	}
	for _, h := range s.Offers() {
		handoffs.add(h.ID, h.From, h.To, wording.Excerpt(s.Derived.Previews[h.Summary.Seq], textWidth))
	}
	superseded := table{{"HANDOFF", "FROM", "TO", "SUPERSEDED BY"}}
	for _, h := range s.Handoffs {
		if h.Successor != nil {
			superseded.add(h.ID, h.From, h.To, wording.Successor(h.Successor))
		}
	}
	for _, t := range []table{agents, pending, handoffs, superseded} {
		if len(t) > 1 {
			fmt.Fprintln(w)
			t.print(w)
		}
	}
	for i := range s.Queues {
		if q := &s.Queues[i]; q.Turn.Suspended() {
			fmt.Fprintln(w)
			printApprovals(w, q.Agent, q.Turn.Approvals)
		}
	}
}

func age(t, now time.Time) string { return duration.HumanDuration(max(0, now.Sub(t))) }

// A table is rows of cells under a heading, laid out as kubectl does.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t *table) print(w io.Writer) {
	columns := printers.GetNewTabWriter(w)
	for _, row := range *t {
		for _, cell := range row[:len(row)-1] {
			fmt.Fprint(columns, inert.Line(cell), "\t")
		}
		fmt.Fprintln(columns, inert.Line(row[len(row)-1]))
	}
	_ = columns.Flush() // w is a buffer
}
