package service

import (
	"context"
	"io"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/files"
)

// A NewFile is an upload whose bytes have yet to be read.
type NewFile struct {
	Name, MediaType string
	// Size is negative if it is not known.
	Size    int64
	Content io.Reader
}

func (c *Call) upload(ctx context.Context, f NewFile) (*chat.File, error) {
	if _, bad := conversation.NewFile(f.Name, f.MediaType, f.Size); bad != nil {
		return nil, bad
	}
	ref, _, err := c.do(ctx, conversation.Upload{})
	if err != nil {
		return nil, err
	}
	return c.saveFile(ctx, ref, f)
}

func (c *Call) saveFile(ctx context.Context, ref engine.Ref, f NewFile) (*chat.File, error) {
	if err := c.holdFile(ctx); err != nil {
		return nil, err
	}
	saved, err := c.Files.In(ref).Save(ctx, f.Name, f.MediaType, f.Size, f.Content)
	return &saved, err
}

func (c *Call) download(ctx context.Context, _ None) (*files.Reader, error) {
	ref, err := c.logToRead(ctx)
	if err != nil {
		return nil, err
	}
	return c.openFile(ctx, ref, c.Item)
}

// DownloadSigned is the one use case whose caller is nobody: the grant's signature stands for a
// permission.
func (c *Call) DownloadSigned(ctx context.Context, g files.Grant) (*files.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	if err := c.Files.Verify(ctx, g); err != nil {
		return nil, err
	}
	ref := engine.Ref{Namespace: g.Namespace, LogID: g.LogID}
	if _, err := c.Engine.Cached(ctx, ref); err != nil {
		return nil, err
	}
	c.Memory = c.Service.Memory.For(c.tenant())
	return c.openFile(ctx, ref, g.FileID)
}

// openFile returns a reader that outlasts the use case. Each of its reads has a timeout of its own.
func (c *Call) openFile(ctx context.Context, ref engine.Ref, id string) (*files.Reader, error) {
	if err := c.holdFile(ctx); err != nil {
		return nil, err
	}
	return c.Files.In(ref).Open(context.WithoutCancel(ctx), id)
}

func (c *Call) holdFile(ctx context.Context) error { return c.await(ctx, files.StreamBytes, shareWait) }
