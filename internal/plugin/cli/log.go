package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

const aboutRetained = ".\n\nAn admin may give log/ID in place of SESSION, for a log whose Session is gone."

func (p *plugin) logCommand() *cobra.Command {
	var (
		after, tail int64
		follow      bool
	)
	cmd := p.sessionCommand("log SESSION", "Print a session's events, one to a line", func(ctx context.Context, args []string) error {
		log := p.log(args[0])
		from, head, err := startOf(ctx, log, after, tail)
		if err != nil {
			return err
		}
		write := func(w io.Writer, e *chat.Event) error { return p.format.writeItem(w, e) }
		if p.format == "" {
			write = startEventTable(p.Out, head)
		}
		if from, err = p.copyEvents(ctx, log, from, head.Seq, write); err != nil || !follow {
			return err
		}
		return p.followEvents(ctx, log, chat.FollowOptions{After: from, LogID: head.LogID, Epoch: &head.Epoch}, write)
	})
	cmd.Long = cmd.Short + aboutRetained
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "Keep printing events as they happen, across lost connections")
	cmd.Flags().Int64Var(&after, "after", 0, "Start after this `seq`")
	cmd.Flags().Int64Var(&tail, "tail", -1, "Start with the newest `n` events; -1 is all of them")
	return cmd
}

// startOf returns the seq to start after, and the page that follows it.
func startOf(ctx context.Context, log *chat.Log, after, tail int64) (int64, *chat.Page, error) {
	if tail >= 0 {
		newest, err := log.Tail(ctx, 1)
		if err != nil {
			return 0, nil, err
		}
		after = max(after, newest.Seq-tail)
	}
	page, err := log.Page(ctx, after, 0)
	return after, page, err
}

type eventWriter func(io.Writer, *chat.Event) error

// copyEvents writes the events after a seq, a page at a time, and returns the last seq written.
func (p *plugin) copyEvents(ctx context.Context, log *chat.Log, after, head int64, write eventWriter) (int64, error) {
	reading := p.startProgress("Reading events", head-after)
	defer reading.stop()
	if isTerminal(p.Out) {
		reading.stop() // the events themselves show progress
	}
	out := bufio.NewWriterSize(p.Out, 64<<10)
	for e, err := range log.Events(ctx, after) {
		if err == nil {
			err = write(out, &e)
		}
		if err != nil {
			return after, cmp.Or(out.Flush(), err)
		}
		after = e.Seq
		reading.done.Add(1)
	}
	return after, out.Flush()
}

func (p *plugin) followEvents(ctx context.Context, log *chat.Log, from chat.FollowOptions, write eventWriter) error {
	lost := false
	from.OnConnection = func(err error) {
		if err != nil && !lost {
			p.note("Connection lost (%s); no event will be missed.", wording.Error(err))
		} else if err == nil && lost {
			p.note("Connected again.")
		}
		lost = err != nil
	}
	for u, err := range log.Follow(ctx, from) {
		if u.Event != nil {
			err = write(p.Out, u.Event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startEventTable prints a heading and returns the writer of rows. Rows are printed as they come,
// so the widths are taken from a sample.
func startEventTable(w io.Writer, sample *chat.Page) eventWriter {
	const longestType, longActor = len(chat.MessagesDelivered), 24
	seq, agent, actor := max(len("SEQ"), len(fmt.Sprint(sample.Seq))), len("AGENT"), len("ACTOR")
	for _, e := range sample.Events {
		agent, actor = max(agent, len(e.Agent)), max(actor, min(len(e.Actor.String()), longActor))
	}
	row := fmt.Sprintf("%%-%dv  %%-8s  %%-%ds  %%-%ds  %%-%ds  %%s", seq, longestType, agent, actor)
	fmt.Fprintf(w, row+"\n", "SEQ", "TIME", "TYPE", "AGENT", "ACTOR", "DETAIL")

	// A row has only the time, so a day other than today is announced on a line of its own.
	day := time.Now().Format(time.DateOnly)
	return func(w io.Writer, e *chat.Event) error {
		at := e.Time.Local()
		if date := at.Format(time.DateOnly); date != day {
			day = date
			fmt.Fprintln(w, "--", day)
		}
		line := fmt.Sprintf(row, e.Seq, at.Format(time.TimeOnly), e.Type, cmp.Or(e.Agent, "-"), e.Actor, wording.Event(e))
		_, err := fmt.Fprintln(w, strings.TrimRight(inert.Line(line), " "))
		return err
	}
}
