package eventlog

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// A Key signs what Parley hands out and must know again.
type Key []byte

// Sign returns the signature of a formatted text, which must be laid out so that no other could be the same.
func (k Key) Sign(format string, args ...any) string {
	mac := hmac.New(sha256.New, k)
	fmt.Fprintf(mac, format, args...)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// SigningKey returns the key that all replicas sign with. It is read again after a restore or a failover.
func (s *Store) SigningKey(ctx context.Context) (Key, error) {
	v, err := s.ready(ctx)
	if err != nil {
		return nil, err
	}
	if known := s.signingKey.Load(); known != nil && known.view == v {
		return known.key, nil
	}
	keys, err := s.background().as(v).query(ctx, pgx.RowTo[[]byte], selectSigningKey)
	if err != nil || len(keys) == 0 {
		return nil, cmp.Or(err, errors.New("the table parley.signing_key is empty"))
	}
	s.signingKey.Store(&signingKey{v, keys[0]})
	return keys[0], nil
}

type signingKey struct {
	view *view
	key  []byte
}
