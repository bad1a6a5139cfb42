package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// errAnswerLost means that a commit was sent, and may or may not have happened.
var errAnswerLost = errors.New("the answer to a commit was lost")

// A transaction is statements that go in one round trip. Unlike a pgx.Batch, it can take rows that
// are encoded already.
type transaction struct {
	conn       *pgx.Conn
	batch      pgconn.Batch
	statements int
	appendAt   int
	err        error
}

func (t *transaction) queue(sql string, args ...any) {
	var text pgx.ExtendedQueryBuilder
	t.err = cmp.Or(t.err, text.Build(t.conn.TypeMap(), nil, args))
	t.batch.ExecParams(sql, text.ParamValues, nil, nil, nil)
	t.statements++
}

func (t *transaction) queueAppend(swaps, events *rowArray) {
	binary := []int16{pgtype.BinaryFormatCode}
	t.batch.ExecParams(`SELECT parley.append($1, $2)`, [][]byte{swaps.bytes, events.bytes}, nil, binary, binary)
	t.appendAt = t.statements
	t.statements++
}

// commit returns the ids of the appends that won.
func (t *transaction) commit(ctx context.Context) (won []int64, err error) {
	if t.err != nil {
		return nil, t.err
	}
	results, err := t.conn.PgConn().ExecBatch(ctx, &t.batch).ReadAll()
	if err == nil {
		err = t.conn.TypeMap().Scan(pgtype.Int8ArrayOID, pgtype.BinaryFormatCode, results[t.appendAt].Rows[0][0], &won)
	}
	if err != nil && !rejected(err) {
		return nil, fmt.Errorf("%w: %w", errAnswerLost, err)
	}
	return won, err
}

// rejected reports whether Postgres itself refused a statement, and so rolled its transaction back.
// Trouble with the connection (class 08) or the server (57) leaves that open.
func rejected(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(e.Code, "08") && !strings.HasPrefix(e.Code, "57")
}
