//go:build !linux

package egress

import "syscall"

// unacknowledged is known on Linux only. Elsewhere a written request counts as received.
func unacknowledged(syscall.RawConn) (bytes int64, known bool) { return 0, false }
