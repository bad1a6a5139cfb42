package egress

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// unacknowledged asks the kernel how many written bytes the peer has not acknowledged.
func unacknowledged(raw syscall.RawConn) (bytes int64, known bool) {
	var n uint32
	var asked error
	err := raw.Control(func(fd uintptr) { n, asked = unix.IoctlGetUint32(int(fd), unix.SIOCOUTQ) })
	return int64(n), err == nil && asked == nil
}
