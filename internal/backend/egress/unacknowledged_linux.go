package egress

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// unacknowledged asks the kernel how many written bytes the peer has not acknowledged.
func unacknowledged(c net.Conn) (bytes int64, ok bool) {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return 0, false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, false
	}
	var n uint32
	var asked error
	err = raw.Control(func(fd uintptr) { n, asked = unix.IoctlGetUint32(int(fd), unix.SIOCOUTQ) })
	return int64(n), err == nil && asked == nil
}
