package files

import (
	"context"
	"crypto/hmac"
	"fmt"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/eventlog"
)

// SignedPath starts the path of a signed URL. The namespace, the log's id and the file's id follow.
const SignedPath = "/signed/files/"

// A Grant is what a signed URL says: that its bearer may read one file until a time.
type Grant struct {
	Namespace, LogID, FileID string
	// Expires is in seconds since 1970.
	Expires   int64
	Signature string
}

func (g Grant) sign(key eventlog.Key) string {
	return key.Sign("read file %q %q %q %d", g.Namespace, g.LogID, g.FileID, g.Expires)
}

// Signer returns what makes URLs that last for at least a while. They end on a full hour, so that
// an agent sees the same ones turn after turn.
func (l Log) Signer(ctx context.Context, lasting time.Duration) (func(fileID string) string, error) {
	key, err := l.store.DB.SigningKey(ctx)
	expires := l.store.DB.Now().Add(lasting + time.Hour).Truncate(time.Hour).Unix()
	return func(fileID string) string {
		g := Grant{Namespace: l.ref.Namespace, LogID: l.ref.LogID, FileID: fileID, Expires: expires}
		return fmt.Sprintf("%s%s%s/%s/%s?expires=%d&signature=%s", l.store.AdvertiseURL, SignedPath, g.Namespace, g.LogID, g.FileID, g.Expires, g.sign(key))
	}, err
}

// Verify refuses a grant that Parley did not sign, or that has expired.
func (s *Store) Verify(ctx context.Context, g Grant) error {
	key, err := s.DB.SigningKey(ctx)
	switch {
	case err != nil:
		return err
	case !hmac.Equal([]byte(g.Signature), []byte(g.sign(key))):
		return chat.Refuse(chat.Forbidden, "this URL's signature is wrong; use the URL exactly as it was given")
	case s.DB.Now().Unix() >= g.Expires:
		return chat.Refuse(chat.Forbidden, "this URL has expired; each turn brings new ones")
	}
	return nil
}
