package cli

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/wording"
)

func (p *plugin) regenerateCommand() *cobra.Command {
	var (
		id   string
		wait waiting
	)
	cmd := p.sessionCommand("regenerate SESSION [ID]", "Have your last delivered message answered again",
		func(ctx context.Context, args []string) error {
			session := p.session(args[0])
			message, err := messageMeant(ctx, session, optional(args, 1))
			if err != nil {
				return err
			}
			request, err := content.Regeneration(message)
			if err != nil {
				return err
			}
			if request.ID = id; id == request.Replaces { // the command is being repeated, and has found its own message
				request.Replaces = cmp.Or(message.Payload.Replaces, id)
			}
			return p.send(ctx, session, request, wait)
		})
	cmd.Long = cmd.Short + `, or the one with this ID.

The message is sent again with its attachments. It and all that followed leave the transcript and
the agent's history; the log keeps them. To change what it says, use send --replaces.`
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.deliveredIDs)
	cmd.Flags().StringVar(&id, "id", "", "The new message's id; sending the same one again repeats nothing")
	wait.addFlags(cmd)
	return cmd
}

// messageMeant returns the message that was named, or else the caller's last delivered one.
func messageMeant(ctx context.Context, session *chat.Session, named string) (*chat.Entry, error) {
	if named != "" {
		return session.Message(ctx, named)
	}
	for message, err := range ownDelivered(ctx, session) {
		return message, err
	}
	return nil, &outcome{exitNotFound, chat.MessageNotFound, "no turn has read a message of yours in this session"}
}

// ownDelivered yields the caller's messages that a turn has read, newest first. An error ends it.
func ownDelivered(ctx context.Context, session *chat.Session) iter.Seq2[*chat.Entry, error] {
	return func(yield func(*chat.Entry, error) bool) {
		caller, err := session.Permissions(ctx)
		for page := (&chat.Transcript{More: true}); err == nil && page.More; {
			if page, err = session.Transcript(ctx, page.Before, chat.MaxLimit); err != nil {
				break
			}
			for _, e := range slices.Backward(page.Entries) {
				if e.Fate != nil && e.Fate.Turn > 0 && e.Actor == chat.User(caller.User) && !yield(&e, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (p *plugin) deliveredIDs(ctx context.Context, args []string) (found []cobra.Completion, _ error) {
	const most = 20
	for message, err := range ownDelivered(ctx, p.session(optional(args, 0))) {
		if err != nil || len(found) == most {
			return found, err
		}
		found = append(found, cobra.CompletionWithDesc(message.Payload.MessageID, wording.Excerpt(message.Payload.Text, descriptionWidth)))
	}
	return found, nil
}
