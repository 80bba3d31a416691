package serving

import (
	"crypto/tls"
	"net"
)

// A resumed connection is back from the [lot]. It begins with the bytes that were read there.
type resumed struct {
	net.Conn
	first   []byte
	endTurn func()
}

// A resumedTLS gives its requests their TLS field.
type resumedTLS struct {
	*resumed
	secure *tls.Conn
}

func resume(conn net.Conn, first []byte, endTurn func()) net.Conn {
	r := &resumed{conn, first, endTurn}
	if secure, ok := conn.(*tls.Conn); ok {
		return resumedTLS{r, secure}
	}
	return r
}

// asResumed returns nil for a connection that has never been parked.
func asResumed(conn net.Conn) *resumed {
	if secure, ok := conn.(resumedTLS); ok {
		return secure.resumed
	}
	r, _ := conn.(*resumed)
	return r
}

func (r *resumed) Read(p []byte) (int, error) {
	if len(r.first) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.first)
	r.first = r.first[n:]
	return n, nil
}

func (r resumedTLS) ConnectionState() tls.ConnectionState { return r.secure.ConnectionState() }
