// Package program runs a local program as an agent, once for each turn.
package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

const (
	// gracePeriod is how long a program has to end when asked, and its children to close its output.
	gracePeriod = 5 * time.Second
	// tailBytes is how much of standard error a failed turn's message has.
	tailBytes = 512
)

// A Program is a command line that answers turns.
type Program struct {
	Name string
	Args []string
	// Stderr gets the program's standard error, made inert because it may quote a message.
	Stderr io.Writer
}

// Run gives the program the turn's text, and streams its output as the reply. When ctx ends, so do
// the program and its children.
func (p Program) Run(ctx context.Context, run *chat.Run) error {
	diagnostics := &errorOutput{terminal: inert.Stream{To: p.Stderr}}
	stdout := asUTF8(&reply{run: run, flush: func() error { return run.Flush(ctx) }})
	stderr := asUTF8(diagnostics)

	cmd := exec.CommandContext(ctx, p.Name, p.Args...) //nolint:gosec // the user named it
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(run.Text), stdout, stderr, gracePeriod
	cmd.Env = append(os.Environ(),
		"PARLEY_NAMESPACE="+run.Namespace, "PARLEY_SESSION="+run.Session, "PARLEY_LOG_ID="+run.LogID,
		"PARLEY_AGENT="+run.Agent, "PARLEY_TURN="+strconv.Itoa(run.Turn))
	err := runGroup(ctx, cmd)
	_, _ = stderr.Close(), diagnostics.terminal.End()

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child with its output
		return stdout.Close()
	}
	if tail := strings.TrimSpace(strings.ToValidUTF8(string(diagnostics.tail), "")); tail != "" {
		return fmt.Errorf("the command failed: %w: %s", err, tail)
	}
	return fmt.Errorf("the command failed: %w", err)
}

// asUTF8 passes on whole characters, and replaces bytes that belong to none.
func asUTF8(w io.Writer) io.WriteCloser { return transform.NewWriter(w, unicode.UTF8.NewDecoder()) }

// A reply buffers up to the limit of a text, so that an outage does not hold the program up. Past
// that it waits for the server, so that endless output cannot fill memory.
type reply struct {
	run     *chat.Run
	flush   func() error
	written int
}

func (r *reply) Write(text []byte) (int, error) {
	n, err := r.run.Write(text)
	if r.written += n; err == nil && r.written > chat.MaxTextBytes {
		err = r.flush()
	}
	return n, err
}

// An errorOutput shows standard error and keeps its end.
type errorOutput struct {
	terminal inert.Stream
	tail     []byte
}

func (e *errorOutput) Write(text []byte) (int, error) {
	e.tail = append(e.tail, text...)
	e.tail = e.tail[max(0, len(e.tail)-tailBytes):]
	_ = e.terminal.Print(string(text)) // a lost terminal is no reason to fail the turn
	return len(text), nil
}
