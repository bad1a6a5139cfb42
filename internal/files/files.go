// Package files streams a log's files into and out of Postgres, and signs the URLs by which agents fetch them.
package files

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// StreamBytes is the memory that reading or writing one file takes, whatever its size.
const StreamBytes = 2 * eventlog.ChunkBytes

var fileBytes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "parley_file_bytes_total",
	Help: "Bytes of files, by direction: stored or read.",
}, []string{"direction"})

var storedBytes, readBytes = fileBytes.WithLabelValues("stored"), fileBytes.WithLabelValues("read")

// A Store holds the files of all logs.
type Store struct {
	DB *eventlog.Store
	// AdvertiseURL is where agents reach this Parley.
	AdvertiseURL string
}

// A Log is the files that one log can read and write.
type Log struct {
	store *Store
	ref   eventlog.Ref
}

// In returns the files of a log.
func (s *Store) In(ref eventlog.Ref) Log { return Log{s, ref} }

// Save stores a file, or nothing. size is negative if it is not known. An error of content's is returned as it is.
func (l Log) Save(ctx context.Context, name, mediaType string, size int64, content io.Reader) (chat.File, error) {
	f, bad := conversation.NewFile(name, mediaType, size)
	if bad != nil {
		return f, bad
	}
	if size < 0 {
		f.Size = chat.MaxFileBytes
	}
	upload, err := l.store.DB.StartUpload(ctx, l.ref, f)
	if err != nil {
		return f, err
	}
	if err = write(ctx, upload, f, content); err == nil {
		f.ID, f.Size, err = upload.Complete(ctx)
	}
	if err != nil {
		upload.Abort(ctx)
		return f, err
	}
	storedBytes.Add(float64(f.Size))
	return f, nil
}

func write(ctx context.Context, upload *eventlog.Upload, f chat.File, content io.Reader) error {
	buffer := make([]byte, min(f.Size+1, eventlog.ChunkBytes))
	for written := int64(0); ; {
		chunk, err := fill(buffer, content)
		switch {
		case err != nil:
			return err
		case len(chunk) == 0:
			return nil
		case written+int64(len(chunk)) > f.Size:
			return conversation.ErrFileTooLarge
		case written == 0:
			err = conversation.CheckLooks(f, http.DetectContentType(chunk)).Err()
		}
		if err == nil {
			err = upload.Write(ctx, chunk)
		}
		if written += int64(len(chunk)); err != nil {
			return err
		}
	}
}

// fill reads until a buffer is full or the content ends. io.ReadFull could not tell that from a body that was cut short.
func fill(buffer []byte, content io.Reader) ([]byte, error) {
	n := 0
	for n < len(buffer) {
		read, err := content.Read(buffer[n:])
		if n += read; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return buffer[:n], nil
}

// A Reader reads a file a chunk at a time, and holds no connection between two.
type Reader struct {
	chat.File
	fetch func(start int64, buffer []byte) ([]byte, error)
	// unread is the rest of chunk, which ends at the offset end.
	chunk, unread []byte
	end           int64
}

// Open starts reading a file, for as long as ctx lasts.
func (l Log) Open(ctx context.Context, id string) (*Reader, error) {
	found, err := l.store.DB.Files(ctx, l.ref, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, conversation.NoSuchFile(id)
	}
	return &Reader{File: found[0], fetch: func(start int64, buffer []byte) ([]byte, error) {
		return l.store.DB.Chunk(ctx, eventlog.FileRef{Namespace: l.ref.Namespace, ID: id}, start, buffer)
	}}, nil
}

func (r *Reader) Read(p []byte) (_ int, err error) {
	if len(r.unread) == 0 {
		if r.end == r.Size {
			return 0, io.EOF
		}
		if r.chunk, err = r.fetch(r.end, r.chunk[:0]); err != nil {
			return 0, err
		}
		if len(r.chunk) == 0 {
			return 0, conversation.NoSuchFile(r.ID)
		}
		r.unread, r.end = r.chunk, r.end+int64(len(r.chunk))
		readBytes.Add(float64(len(r.chunk)))
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Read is Open for a caller that knows what the file is.
func (l Log) Read(ctx context.Context, id string) (io.Reader, error) { return l.Open(ctx, id) }
