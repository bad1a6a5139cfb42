package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/wording"
)

func (p *plugin) sendCommand() *cobra.Command {
	var (
		request chat.SendRequest
		text    textSource
		paths   []string
		wait    waiting
	)
	cmd := p.sessionCommand("send SESSION [TEXT]", "Say something to an agent; it queues if the agent is busy",
		func(ctx context.Context, args []string) error {
			session := p.session(args[0])
			attachments, err := inspectAll(paths)
			if err != nil {
				return err
			}
			if request.Agent, err = p.recipient(ctx, args[0], &request); err != nil {
				return err
			}
			text.optional = len(attachments) > 0
			if request.Text, err = text.read(p, args[1:]); err != nil {
				return err
			}
			parts, err := p.attach(ctx, session, request.ID, attachments)
			if err != nil {
				return err
			}
			return p.send(ctx, session, content.Attach(request, parts), wait)
		})
	cmd.Example = `  kubectl parley send demo "Draft the story" --wait
  git diff | kubectl parley send demo --agent reviewer
  kubectl parley send demo "What is wrong here?" --attach shot.png --attach app.log
  kubectl parley send demo --interrupt "Stop, wrong branch"
  kubectl parley send demo --steer "Use the other branch"`
	p.addAgentFlag(cmd, &request.Agent)
	text.addFlag(cmd)
	wait.addFlags(cmd)
	f := cmd.Flags()
	f.StringArrayVar(&paths, "attach", nil, "Upload the file at this `path` with the message, which then needs no text; can be repeated")
	f.Var((*jsonObject)(&request.Metadata), "metadata", "A JSON object that agents get and models do not")
	f.StringVar(&request.Replaces, "replaces", "", "Take back your delivered message with this `id`, and all that followed it")
	f.BoolVar(&request.Interrupt, "interrupt", false, "Stop the open turn, so that this is read at once")
	f.BoolVar(&request.Steer, "steer", false, "Let the open turn take this; if that ends first, it is delivered as usual")
	f.StringVar(&request.Command, "command", "", "Send it as the command of this `name`, which runs now or is refused")
	f.StringVar(&request.ID, "id", "", "The message's id; sending the same one again repeats nothing")
	f.StringVar(&request.Language, "language", "", "The language `tag` of the text, such as pt-BR")
	completeFlag(cmd, "replaces", p.completion(p.deliveredIDs))
	completeFlag(cmd, "metadata", cobra.NoFileCompletions)
	return cmd
}

// recipient is the agent that was named, or that of the message being replaced, or the session's only one.
func (p *plugin) recipient(ctx context.Context, session string, r *chat.SendRequest) (string, error) {
	if r.Agent != "" || r.Replaces == "" {
		return p.agentIn(ctx, session, r.Agent)
	}
	replaced, err := p.session(session).Message(ctx, r.Replaces)
	if err != nil {
		return "", err
	}
	return replaced.Agent, nil
}

// send sends a message, and prints its fate or waits for its reply.
func (p *plugin) send(ctx context.Context, session *chat.Session, request chat.SendRequest, wait waiting) error {
	request.ID = cmp.Or(request.ID, chat.NewID())
	receipt, err := session.Send(ctx, request)
	if err != nil {
		if reason := chat.ReasonOf(err); reason == "" || reason == chat.Unavailable {
			p.note("the message may have been accepted; to be safe, send it again with --id %s", request.ID)
		}
		return err
	}
	if !wait.asked {
		return p.report(receipt, "message %s %s", receipt.ID, wording.Fate(receipt.Fate))
	}
	if receipt.Delivery == chat.DeliveryQueued {
		p.note("message %s %s", receipt.ID, wording.Fate(receipt.Fate))
	}
	return p.streamReply(ctx, session, wait, chat.Awaited{Agent: request.Agent, MessageID: receipt.ID, After: receipt.Seq - 1, Epoch: &receipt.Epoch})
}

// jsonObject is the value of --metadata.
type jsonObject json.RawMessage

func (o *jsonObject) String() string { return string(*o) }
func (o *jsonObject) Type() string   { return "json" }

func (o *jsonObject) Set(value string) error {
	var compact bytes.Buffer
	switch err := json.Compact(&compact, []byte(value)); {
	case err != nil || compact.Bytes()[0] != '{':
		return errors.New(`it takes a JSON object, such as {"page": "/cart"}`)
	case compact.Len() > chat.MaxMetadataBytes:
		return fmt.Errorf("it takes at most %d KiB", chat.MaxMetadataBytes>>10)
	}
	*o = compact.Bytes()
	return nil
}

func (p *plugin) editCommand() *cobra.Command {
	var text textSource
	cmd := p.sessionCommand("edit SESSION ID [TEXT]", "Replace the text of your pending message, which keeps its place and attachments",
		func(ctx context.Context, args []string) error {
			replacement, err := text.read(p, args[2:])
			if err != nil {
				return err
			}
			session := p.session(args[0])
			before, err := session.Message(ctx, args[1])
			if err != nil {
				return err
			}
			entry, err := session.Edit(ctx, args[1], content.WithText(&before.Payload, replacement))
			if err != nil {
				return err
			}
			return p.report(entry, "message %s edited, %s", args[1], wording.Fate(*entry.Fate))
		})
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.inState(pendingIDs))
	text.addFlag(cmd)
	return cmd
}

func (p *plugin) cancelCommand() *cobra.Command {
	cmd := p.sessionCommand("cancel SESSION ID", "Take your pending message out of its queue",
		func(ctx context.Context, args []string) error {
			entry, err := p.session(args[0]).Cancel(ctx, args[1], "")
			if err != nil {
				return err
			}
			return p.report(entry, "message %s cancelled", args[1])
		})
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.inState(pendingIDs))
	return cmd
}
