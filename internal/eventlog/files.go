package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"uuid"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// ChunkBytes is the size of the pieces in which a file is stored and read.
const ChunkBytes = 512 << 10

// A FileRef names a file, and the namespace that it belongs to.
type FileRef struct {
	Namespace, ID string
}

// An Upload is a file on its way in. Nothing can read it until it is complete.
type Upload struct {
	client client
	id     uuid.UUID
	size   int64
}

// StartUpload makes room for a file of up to f.Size bytes. The caller must Complete or Abort it.
func (s *Store) StartUpload(ctx context.Context, ref Ref, f chat.File) (*Upload, error) {
	u := &Upload{client: s.in(ref.Namespace), id: uuid.New()}
	var (
		b    pgx.Batch
		made []bool
	)
	b.Queue(withoutFlush)
	b.Queue(lockLogFiles, ref.LogID)
	collect(&b, &made, pgx.RowTo[bool], insertFile, u.id, ref.LogID, f.Name, f.MediaType, f.Size, conversation.MinFileBytes, conversation.MaxLogFileBytes)
	if err := u.client.run(ctx, &b); err != nil {
		return nil, err
	}
	if len(made) == 0 {
		return nil, conversation.ErrTooManyFiles
	}
	return u, nil
}

// Write stores the next chunk. It uses COPY, for which pgx makes no copy of the bytes.
func (u *Upload) Write(ctx context.Context, chunk []byte) error {
	v, err := u.client.store.ready(ctx)
	if err != nil {
		return err
	}
	const fileHeader, fileTrailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	row, _ := binary.Append([]byte(fileHeader), binary.BigEndian, struct { // all of it has a fixed size
		Fields    int16
		IDSize    int32
		ID        [16]byte
		StartSize int32
		Start     int64
		BytesSize int32
	}{3, 16, u.id, 8, u.size, int32(len(chunk))})
	u.size += int64(len(chunk))
	return unavailable(u.client.as(v).connected(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		rows := io.MultiReader(bytes.NewReader(row), bytes.NewReader(chunk), strings.NewReader(fileTrailer))
		_, err := conn.PgConn().CopyFrom(ctx, rows, fmt.Sprintf(copyChunk, format, v.epoch, v.server, u.id))
		return err
	}))
}

// Complete makes the file durable and readable, and returns its id and size.
func (u *Upload) Complete(ctx context.Context) (id string, size int64, _ error) {
	done, err := u.client.query(ctx, pgx.RowTo[bool], completeFile, u.id, u.size, conversation.UnnamedFileLife)
	if err == nil && len(done) == 0 {
		err = fmt.Errorf("%w: it lost part of the upload", ErrUnavailable)
	}
	return u.id.String(), u.size, err
}

// Abort deletes what was stored. If that fails, it expires soon.
func (u *Upload) Abort(ctx context.Context) {
	_ = u.client.exec(context.WithoutCancel(ctx), deleteUpload, u.id)
}

// Files describes those of some files that a log can read: the ones uploaded to it, and the ones that its events name.
func (s *Store) Files(ctx context.Context, ref Ref, ids ...string) ([]chat.File, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !IsID(id) })
	return s.in(ref.Namespace).query(ctx, pgx.RowToStructByPos[chat.File], selectFiles, ref.LogID, ids)
}

// IsID reports whether text is written as the id of a log or a file is.
func IsID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id.String() == text
}

// Chunk appends to a buffer the chunk of a file that begins at start. It appends nothing if the file is gone.
func (s *Store) Chunk(ctx context.Context, f FileRef, start int64, buffer []byte) ([]byte, error) {
	_, err := s.in(f.Namespace).query(ctx, func(row pgx.CollectableRow) (bool, error) {
		buffer = append(buffer, row.RawValues()[0]...)
		return true, nil
	}, selectChunk, f.ID, start)
	return buffer, err
}

// CollectFiles deletes the files that have expired and that no event names.
func (s *Store) CollectFiles(ctx context.Context) error {
	const batch = 1000
	for {
		expired, err := s.background().query(ctx, pgx.RowToStructByPos[FileRef], selectExpiredFiles, batch)
		if err = cmp.Or(err, s.collectFiles(ctx, expired)); err != nil || len(expired) < batch {
			return err
		}
	}
}

func (s *Store) collectFiles(ctx context.Context, files []FileRef) error {
	for _, f := range files {
		var b pgx.Batch
		b.Queue(shareTexts, f.Namespace)
		b.Queue(keepNamedFile, f.ID)
		b.Queue(deleteExpiredChunks, f.ID)
		b.Queue(deleteExpiredFile, f.ID)
		// The foreign key stops this if an event has just named the file.
		if err := s.in(f.Namespace).slow().run(ctx, &b); err != nil && sqlState(err) != foreignKeyViolation {
			return err
		}
	}
	return nil
}
