package model

import (
	"errors"
	"fmt"
	"strings"

	"parley.dev/parley/internal/backend/exchange"
)

const (
	openTag, closeTag = "<think>", "</think>"
	// maxHeld bounds the white space that is held back in case a tag follows.
	maxHeld = 1 << 10
)

type position int

const (
	atStart position = iota
	inThinking
	afterThinking
	inReply
)

// A Reply takes a model's content, and passes what stands between <think> tags at its start on as reasoning.
type Reply struct {
	X *exchange.Exchange
	// CalledTools says that the model asked for a tool.
	CalledTools bool

	position position
	// held may turn out to be part of a tag.
	held string
}

// Write takes the next fragment of content.
func (r *Reply) Write(fragment string) error {
	text := r.held + fragment
	r.held = ""
	if r.position == atStart {
		switch start := strings.TrimLeft(text, " \t\r\n"); {
		case strings.HasPrefix(start, openTag):
			r.position, text = inThinking, start[len(openTag):]
		case strings.HasPrefix(openTag, start) && len(text) <= maxHeld:
			r.held = text
			return nil
		default:
			r.position = inReply
		}
	}
	if r.position == inThinking {
		reasoning, rest, closed := strings.Cut(text, closeTag)
		if at := strings.LastIndexByte(text, '<'); !closed && at >= 0 && strings.HasPrefix(closeTag, text[at:]) {
			reasoning, r.held = text[:at], text[at:]
		}
		if err := r.X.Reason(reasoning); err != nil || !closed {
			return err
		}
		r.position, text = afterThinking, rest
	}
	if r.position == afterThinking {
		if text = strings.TrimLeft(text, "\r\n"); text != "" {
			r.position = inReply
		}
	}
	return r.X.Stream(text)
}

// End gives the outcome of a reply that the model ended for a reason, as either protocol names it.
func (r *Reply) End(reason string) error {
	if err := r.flush(); err != nil {
		return err
	}
	switch reason {
	case "error", "abort", "insufficient_system_resource", "schema_enforcement_failed":
		return fmt.Errorf("%w: the model stopped with the reason %s", exchange.ErrCut, reason)
	}
	switch {
	case reason == "refusal", strings.HasPrefix(reason, "content_filter"): // Gemini adds which filter
		return fmt.Errorf("%w: it stopped with the reason %s", exchange.ErrRefused, reason)
	case strings.TrimSpace(r.X.Text()) != "":
		return nil
	case r.CalledTools, reason == "tool_calls", reason == "tool_use":
		return errors.New("the model answered only with tool calls, and Parley runs no tools for it")
	case reason == "model_length", reason == "model_context_window_exceeded":
		return fmt.Errorf("%w: the model's window was full before its reply began", exchange.ErrOverflow)
	case reason == "length", reason == "max_tokens":
		return errors.New("the model used up its tokens before its reply began; raise maxTokens, which counts reasoning too")
	case r.X.Started():
		return fmt.Errorf("%w: it gave only reasoning or white space, and stopped with the reason %q", exchange.ErrMaybeRefused, reason)
	}
	return fmt.Errorf("%w: its reply was empty, and it stopped with the reason %q", exchange.ErrMaybeRefused, reason)
}

// flush passes on what did not become a tag.
func (r *Reply) flush() error {
	switch {
	case r.position == inThinking:
		return r.X.Reason(r.held)
	case strings.TrimSpace(r.held) != "":
		return r.X.Stream(r.held)
	}
	return nil
}
