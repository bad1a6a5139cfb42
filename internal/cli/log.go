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
	"parley.dev/parley/internal/cli/inert"
	"parley.dev/parley/internal/cli/wording"
)

const aboutRetained = ".\n\nAn admin may give log/ID in place of SESSION, for a log whose Session is gone."

func (p *plugin) logCommand() *cobra.Command {
	var (
		after, tail uint64
		follow      bool
	)
	cmd := p.sessionCommand("log SESSION", "Print a session's events, one to a line", func(ctx context.Context, args []string) error {
		log := p.log(args[0])
		head, err := log.State(ctx, 0)
		if err != nil {
			return err
		}
		from := int64(min(after, uint64(head.Seq)))
		if tail > 0 {
			from = max(from, head.Seq-int64(min(tail, uint64(head.Seq))))
		}
		write := func(w io.Writer, e *chat.Event) error { return p.format.writeItem(w, e) }
		if p.format == "" {
			write = startEventTable(p.Out, head)
		}
		if from, err = p.copyEvents(ctx, log, from, head.Seq, write); err != nil || !follow {
			return err
		}
		return p.followEvents(ctx, log, chat.FollowOptions{After: from, LogID: head.LogID}, write)
	})
	cmd.Long = cmd.Short + aboutRetained
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "Keep printing events as they happen, across lost connections")
	cmd.Flags().Uint64Var(&after, "after", 0, "Start after this `seq`")
	cmd.Flags().Uint64Var(&tail, "tail", 0, "Start with the newest `n` events")
	return cmd
}

func (p *plugin) exportCommand() *cobra.Command {
	var after int64
	const short = "Write a session's events as JSON Lines, with every text exact"
	cmd := &cobra.Command{
		Use:               "export SESSION",
		Short:             short,
		Long:              short + aboutRetained,
		Example:           "  kubectl parley export demo | gzip > demo.jsonl.gz",
		Args:              asInUse,
		ValidArgsFunction: p.completeArguments(p.sessionNames),
		RunE: p.run(func(ctx context.Context, args []string) error {
			log := p.log(args[0])
			head, err := log.State(ctx, 0)
			if err != nil {
				return err
			}
			last, err := p.copyEvents(ctx, log, after, head.Seq, func(w io.Writer, e *chat.Event) error { return writeJSON(w, e, "") })
			if err != nil && last > after {
				p.note("The export is cut short; --after %d writes the rest.", last)
			}
			return err
		}),
	}
	cmd.Flags().Int64Var(&after, "after", 0, "Start after this `seq`")
	return cmd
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
			p.note("Connection lost (%v); no event will be missed.", err)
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

// startEventTable prints a heading and returns the writer of rows. The widths are settled first,
// because rows are printed as they come.
func startEventTable(w io.Writer, head *chat.Snapshot) eventWriter {
	seqWidth, agentWidth := max(len("SEQ"), len(fmt.Sprint(head.Seq))), len("AGENT")
	for _, q := range head.Queues {
		agentWidth = max(agentWidth, len(q.Agent))
	}
	row := fmt.Sprintf("%%-%dv  %%-8s  %%-22s  %%-%ds  %%-8s  %%s", seqWidth, agentWidth)
	fmt.Fprintf(w, row+"\n", "SEQ", "TIME", "TYPE", "AGENT", "ACTOR", "DETAIL")
	return func(w io.Writer, e *chat.Event) error {
		line := fmt.Sprintf(row, e.Seq, e.Time.Local().Format(time.TimeOnly), e.Type, cmp.Or(e.Agent, "-"), e.Actor, wording.Event(e))
		_, err := fmt.Fprintln(w, strings.TrimRight(inert.Line(line), " "))
		return err
	}
}
