package engine

import (
	"time"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/quota"
)

// maxRefusedBytes is how much text of refused messages one replica stores in a minute.
const maxRefusedBytes = 8 << 20

// mayStoreRefusal counts a refused message's text against its sender's share for the next minute.
func (e *Engine) mayStoreRefusal(ref Ref, c conversation.Send) bool {
	stored := e.refusedTexts.For(quota.Tenant{Namespace: ref.Namespace, Identity: c.Sender.Name})
	if stored.Set(int64(c.Bytes()+len(c.Metadata))) != nil {
		return false
	}
	time.AfterFunc(time.Minute, stored.Release)
	return true
}
