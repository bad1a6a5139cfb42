package localfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"sync/atomic"

	"parley.dev/parley/api/chat"
)

// A Folder is where files are saved. No name or link leads out of it.
type Folder struct {
	root      *os.Root
	overwrite bool
}

// OpenFolder makes the folder if it is missing. It must be closed.
func OpenFolder(path string, overwrite bool) (*Folder, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	return &Folder{root, overwrite}, err
}

// Close lets go of the folder.
func (f *Folder) Close() error { return f.root.Close() }

// Has reports whether anything in the folder has a name.
func (f *Folder) Has(name string) bool {
	_, err := f.root.Lstat(name)
	return err == nil
}

// Download saves one of a log's files under a name, and counts its bytes as [Copy] does.
func (f *Folder) Download(ctx context.Context, log *chat.Log, id, name string, received *atomic.Int64) error {
	// Ctrl-C would otherwise end the program at once, and leave the partial file behind.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if err := f.save(name, func(w io.Writer) error { return Copy(ctx, log, id, w, received) }); err != nil {
		return fmt.Errorf("%s was not saved: %w", name, err)
	}
	return nil
}

// save gives a name to what write writes, once that is whole. If anything fails, no file is left.
func (f *Folder) save(name string, write func(io.Writer) error) error {
	partial := ".parley-" + rand.Text() + ".partial"
	file, err := f.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = f.root.Remove(partial) }()
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if !f.overwrite {
		// A link, unlike a rename, fails if the name was taken meanwhile. Not every file system has links.
		if f.root.Link(partial, name) == nil {
			return nil
		}
		if f.Has(name) {
			return fs.ErrExist
		}
	}
	return f.root.Rename(partial, name)
}

// Copy writes one of a log's files to w, and adds the bytes written to received as they come.
func Copy(ctx context.Context, log *chat.Log, id string, w io.Writer, received *atomic.Int64) error {
	download, err := log.Download(ctx, id)
	if err != nil {
		return err
	}
	defer download.Close()
	if n, err := io.Copy(countingWriter{w, received}, download); err != nil {
		return fmt.Errorf("the download was cut short after %d bytes: %w", n, err)
	}
	return nil
}

type countingWriter struct {
	to      io.Writer
	written *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.written.Add(int64(n))
	return n, err
}
