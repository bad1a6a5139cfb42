//go:build !linux

package egress

import "net"

// unacknowledged is known on Linux only. Elsewhere a written request counts as received.
func unacknowledged(net.Conn) (bytes int64, ok bool) { return 0, false }
