package cli

import (
	"context"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/localfile"
)

// inspectAll checks every path, so that a bad one is found before any file is uploaded.
func inspectAll(paths []string) (attachments []localfile.Attachment, _ error) {
	if len(paths) > localfile.MaxAttachments {
		return nil, usageError("a message takes at most %d files, and these are %d; attach an archive", localfile.MaxAttachments, len(paths))
	}
	for _, path := range paths {
		a, err := localfile.Inspect(path)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, a)
	}
	return attachments, nil
}

// attach returns the parts that name the files of a message. Its id is empty unless the user chose one.
func (p *plugin) attach(ctx context.Context, session *chat.Session, id string, attachments []localfile.Attachment) (parts []chat.Part, _ error) {
	if id != "" && len(attachments) > 0 {
		switch sent, err := session.Message(ctx, id); {
		case err == nil:
			return attachedBefore(ctx, session, sent, attachments)
		case chat.ReasonOf(err) != chat.MessageNotFound:
			return nil, err
		}
	}
	for _, a := range attachments {
		uploading := p.startTransfer("Uploading", a.Name, a.Size)
		part, err := a.Upload(ctx, session, &uploading.done)
		if uploading.stop(); err != nil {
			p.note("The message was not sent, because %s could not be uploaded.", a.Path)
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// attachedBefore finds the files of a message that is being sent again. New uploads would have new
// ids, and the server would take the message for a different one.
func attachedBefore(ctx context.Context, session *chat.Session, sent *chat.Entry, attachments []localfile.Attachment) ([]chat.Part, error) {
	parts := sent.Payload.Parts
	if sent.Fate.EditSeq > 0 { // a repeat is compared with the message as it was first sent
		page, err := session.Page(ctx, sent.Seq-1, 1)
		if err != nil {
			return nil, err
		}
		for _, e := range page.Events {
			parts = e.Payload.Parts
		}
	}
	parts = slices.DeleteFunc(parts, func(part chat.Part) bool { return part.Type == chat.TextPart })
	same := len(parts) == len(attachments)
	for i := 0; same && i < len(parts); i++ {
		var err error
		if same, err = attachments[i].Matches(ctx, &session.Log, parts[i]); err != nil {
			return nil, err
		}
	}
	if !same {
		return nil, chat.Refuse(chat.MessageIDConflict, "a message with other files already has the id %q", sent.Payload.MessageID)
	}
	return parts, nil
}
