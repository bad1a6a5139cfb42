package cli

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"parley.dev/parley/internal/plugin/wording"
)

// A progress tells stderr about work that takes more than a moment: on a terminal in one line that
// is redrawn and then cleared, and elsewhere in a line every few seconds.
type progress struct {
	done atomic.Int64
	// stop may be called more than once.
	stop func()
}

// startProgress reports on work of total steps, or on a wait if total is 0.
func (p *plugin) startProgress(doing string, total int64) *progress {
	return p.drawProgress(doing, func(done int64) string {
		if total <= 0 {
			return ""
		}
		return fmt.Sprintf(": %d of %d (%d%%)", done, total, 100*done/total)
	})
}

// startTransfer reports on moving a file's bytes, on a terminal only. size is 0 if it is not known.
func (p *plugin) startTransfer(verb, name string, size int64) *progress {
	const nameWidth = 32 // so that the line does not wrap, after which it could not be redrawn
	if !isTerminal(p.ErrOut) {
		return &progress{stop: func() {}}
	}
	return p.drawProgress(verb+" "+wording.Excerpt(name, nameWidth), func(done int64) string {
		if size == 0 {
			return ": " + wording.Size(done)
		}
		return fmt.Sprintf(": %s of %s (%d%%)", wording.Size(done), wording.Size(size), 100*done/size)
	})
}

func (p *plugin) drawProgress(doing string, count func(done int64) string) *progress {
	every, before, after := 5*time.Second, "", "\n"
	if isTerminal(p.ErrOut) {
		every, before, after = 500*time.Millisecond, "\r"+ansi.EraseEntireLine, ""
	}
	var (
		g       progress
		drawing sync.WaitGroup
		stopped = make(chan struct{})
		started = time.Now()
	)
	drawing.Go(func() {
		for tick := time.Tick(every); ; {
			select {
			case <-stopped:
				if time.Since(started) >= every {
					fmt.Fprint(p.ErrOut, before)
				}
				return
			case <-tick:
			}
			fmt.Fprintf(p.ErrOut, "%s%s%s, %s%s", before, doing, count(g.done.Load()), time.Since(started).Truncate(time.Second), after)
		}
	})
	g.stop = sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
	return &g
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}
