package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/wording"
)

func (p *plugin) transcriptCommand() *cobra.Command {
	var (
		before  int64
		tail    int
		noSteps bool
	)
	cmd := p.sessionCommand("transcript SESSION", "Print the conversation, with what became of each message",
		func(ctx context.Context, args []string) error {
			if tail < 1 {
				return usageError("--tail takes a number from 1")
			}
			t, err := p.readTranscript(ctx, p.log(args[0]), before, tail, !noSteps)
			if err != nil {
				return err
			}
			if t.More {
				defer p.note("There is more before this: raise --tail, or read on with --before %d.", t.Before)
			} else if len(t.Entries) == 0 {
				p.note("Nothing has been said yet.")
			}
			return p.show(t, func(w io.Writer) { printTranscript(w, t.Entries) })
		})
	cmd.Long = cmd.Short + aboutRetained
	cmd.Flags().IntVar(&tail, "tail", chat.MaxLimit, "Print at most the newest `n` entries")
	cmd.Flags().Int64Var(&before, "before", 0, "End before this `seq`")
	cmd.Flags().BoolVar(&noSteps, "no-steps", false, "Leave out the agents' steps, such as tool calls and reasoning")
	return cmd
}

// readTranscript joins pages, which come newest first, until it has n entries or all there are.
func (p *plugin) readTranscript(ctx context.Context, log *chat.Log, before int64, n int, withSteps bool) (*chat.Transcript, error) {
	defer p.startProgress("Reading the transcript", 0).stop()
	var pages [][]chat.Entry
	for {
		limit := chat.MaxLimit // a turn may have thousands of steps to pass over
		if withSteps {
			limit = min(n, limit)
		}
		page, err := log.Transcript(ctx, before, limit)
		if err != nil {
			return nil, err
		}
		page.Entries = slices.DeleteFunc(page.Entries, func(e chat.Entry) bool { return !withSteps && e.Type == chat.TurnStepped })
		if extra := len(page.Entries) - n; extra > 0 {
			page.Entries, page.More, page.Before = page.Entries[extra:], true, page.Entries[extra].Seq
		}
		pages = append(pages, page.Entries)
		if before, n = page.Before, n-len(page.Entries); n <= 0 || !page.More {
			slices.Reverse(pages)
			page.Entries = append([]chat.Entry{}, slices.Concat(pages...)...)
			return page, nil
		}
	}
}

func printTranscript(w io.Writer, entries []chat.Entry) {
	var narrator wording.Narrator
	gap := ""
	for i := range entries {
		e := &entries[i]
		passage, worthSaying := narrator.Entry(e)
		if !worthSaying {
			continue
		}
		fmt.Fprintf(w, "%s#%d  %s  %s", gap, e.Seq, e.Time.Local().Format(time.DateTime), passage.Heading)
		if passage.Note != "" {
			fmt.Fprintf(w, "  [%s]", passage.Note)
		}
		fmt.Fprintln(w)
		for _, paragraph := range passage.Body {
			printParagraph(w, paragraph)
		}
		gap = "\n"
	}
}

func printParagraph(w io.Writer, p wording.Paragraph) {
	for line := range strings.Lines(p.Text) {
		fmt.Fprintln(w, margin(p.Mark)+strings.TrimSuffix(line, "\n"))
	}
}

func margin(m wording.Mark) string { return "  " + string(m) + " " }
