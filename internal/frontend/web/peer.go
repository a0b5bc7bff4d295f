package web

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
)

// peerOwner returns the user whose socket is the other end of a loopback connection. Only Linux
// has the tables that tell.
func peerOwner(connection net.Conn) (user int, known bool) {
	peer, self := connection.RemoteAddr().(*net.TCPAddr), connection.LocalAddr().(*net.TCPAddr)
	// A table is no snapshot: while other sockets close, a reader can miss a row.
	const readings = 3
	for range readings {
		// An IPv6 socket, as Java opens, reaches an IPv4 server through a mapped address.
		for _, table := range []struct {
			path  string
			widen func(net.IP) net.IP
		}{{"/proc/net/tcp", net.IP.To4}, {"/proc/net/tcp6", net.IP.To16}} {
			if file, err := os.Open(table.path); err == nil {
				user, known = socketOwner(file, tableAddress(table.widen(peer.IP), peer.Port), tableAddress(table.widen(self.IP), self.Port))
				if _ = file.Close(); known {
					return user, true
				}
			}
		}
	}
	return 0, false
}

// tableAddress prints each 32-bit word in the machine's byte order, as the kernel does.
func tableAddress(ip net.IP, port int) string {
	var text strings.Builder
	for ; len(ip) >= 4; ip = ip[4:] {
		fmt.Fprintf(&text, "%08X", binary.NativeEndian.Uint32(ip))
	}
	return fmt.Sprintf("%s:%04X", &text, port)
}

func socketOwner(table io.Reader, local, remote string) (user int, known bool) {
	const (
		localColumn, remoteColumn, userColumn, inodeColumn = 1, 2, 7, 9
		// unmapped stands for every user outside the reader's namespace.
		unmapped = 65534
	)
	for rows := bufio.NewScanner(table); rows.Scan(); {
		// A socket that its process has closed has no inode, and may be listed as root's.
		if row := strings.Fields(rows.Text()); len(row) > inodeColumn && row[localColumn] == local && row[remoteColumn] == remote && row[inodeColumn] != "0" {
			user, err := strconv.Atoi(row[userColumn])
			return user, err == nil && user != unmapped
		}
	}
	return 0, false
}
