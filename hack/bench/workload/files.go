package workload

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/bench/report"
	"parley.dev/parley/hack/bench/rig"
)

const uploads = 20

// files sends twenty of the largest files to one replica at once, and reads them back. The yardstick
// is a plain COPY of the same bytes on as many connections, into a table that does not compress them.
func (b *bench) files(ctx context.Context) error {
	content := make([]byte, chat.MaxFileBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	names, err := b.parley.NewSessions(ctx, uploads, rig.NoHistory)
	if err != nil {
		return err
	}
	client, err := b.directClient()
	if err != nil {
		return err
	}
	each := func(do func(ctx context.Context, name string) error) (mibPerSecond float64, _ error) {
		if err := b.parley.Vacuum(ctx); err != nil {
			return 0, err
		}
		start := time.Now()
		err := load.Each(ctx, names, uploads, do)
		return uploads * (chat.MaxFileBytes >> 20) / time.Since(start).Seconds(), err
	}

	var (
		ids              sync.Map
		up, down, copied float64
	)
	manager := b.parley.Stack.Replicas[0].PID()
	before, err := rig.Observe(manager, func() error { return load.Sleep(ctx, time.Second) })
	if err != nil {
		return err
	}
	during, err := rig.Observe(manager, func() (err error) {
		up, err = each(func(ctx context.Context, name string) error {
			file, err := client.Session(rig.Namespace, name).Upload(ctx, "random", "application/octet-stream", bytes.NewReader(content))
			ids.Store(name, file)
			return err
		})
		return err
	})
	if err == nil {
		down, err = each(func(ctx context.Context, name string) error {
			file, _ := ids.Load(name)
			download, err := client.Session(rig.Namespace, name).Download(ctx, file.(*chat.File).ID)
			if err != nil {
				return err
			}
			defer download.Close()
			_, err = io.Copy(io.Discard, download)
			return err
		})
	}
	if err == nil {
		err = b.parley.Exec(ctx, "CREATE TABLE public.copied (bytes bytea); ALTER TABLE public.copied ALTER bytes SET STORAGE EXTERNAL")
	}
	if err == nil {
		copied, err = each(func(ctx context.Context, _ string) error { return b.copyIn(ctx, content) })
	}
	b.add(report.Measured("20 uploads of 32 MiB at once", up, "MiB/s").Against("COPY", copied, report.AtLeast(0.5)),
		report.Measured("20 uploads of 32 MiB at once: rise in memory", during.PeakMiB-before.PeakMiB, "MiB").Under(100),
		report.Measured("20 downloads of 32 MiB at once", down, "MiB/s"))
	return errors.Join(err, b.parley.Exec(ctx, "DROP TABLE IF EXISTS public.copied"))
}

// directClient calls the first replica.
func (b *bench) directClient() (*chat.Client, error) {
	stack := b.parley.Stack
	return chat.Direct(chat.Endpoint{URLs: []string{stack.Replicas[0].URL}, CA: stack.CA, Token: b.parley.Direct[0].Token})
}

func (b *bench) copyIn(ctx context.Context, content []byte) error {
	conn, err := pgx.Connect(ctx, b.parley.Stack.DatabaseURL)
	if err != nil {
		return err
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	rows := []io.Reader{strings.NewReader(header)}
	for chunk := range slices.Chunk(content, 1<<20) {
		rows = append(rows, bytes.NewReader(binary.BigEndian.AppendUint32([]byte{0, 1}, uint32(len(chunk)))), bytes.NewReader(chunk))
	}
	_, err = conn.PgConn().CopyFrom(ctx, io.MultiReader(append(rows, strings.NewReader(trailer))...), "COPY public.copied FROM STDIN (FORMAT binary)")
	return errors.Join(err, conn.Close(ctx))
}
