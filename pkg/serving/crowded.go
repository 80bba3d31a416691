package serving

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
)

const (
	// keptConnections is the most that net/http keeps between requests, so that idle
	// ones never shut a client out.
	keptConnections = 1024

	maxHeld = 16 << 10 // bytes of an answer
)

// serveCrowded serves a request whose connection net/http must not keep. It parks the
// connection if it can, and otherwise closes it.
func (s *Server) serveCrowded(w http.ResponseWriter, r *http.Request, handler http.Handler) {
	a := &heldAnswer{ResponseWriter: w}
	handler.ServeHTTP(a, r)
	if a.streaming || a.body.Len() == 0 || !reusable(w, r) || !s.lot.reserve() {
		_ = a.stream() // there is nobody to tell
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(a.body.Len())) // because net/http will not end the answer
	if control := http.NewResponseController(w); a.send() == nil && control.Flush() == nil {
		if conn, buffers, err := control.Hijack(); err == nil {
			read, _ := buffers.Peek(buffers.Reader.Buffered()) // which reads nothing, and cannot fail
			s.lot.park(conn, bytes.Clone(read))
			return
		}
	}
	s.lot.cancel()
}

// reusable reports whether both sides mean to keep the connection, and the request has been
// read to its end.
func reusable(w http.ResponseWriter, r *http.Request) bool {
	if r.Close || r.Proto != "HTTP/1.1" || w.Header().Get("Connection") != "" {
		return false
	}
	if r.Header.Get("Expect") != "" { // to read would ask for a body that may have been refused
		return false
	}
	n, err := r.Body.Read(make([]byte, 1))
	return n == 0 && errors.Is(err, io.EOF)
}

// A heldAnswer is kept back until its length is known. One that is flushed, or is longer than
// maxHeld, is streamed instead, and is the last on its connection.
type heldAnswer struct {
	http.ResponseWriter
	status    int
	body      bytes.Buffer
	streaming bool
}

func (a *heldAnswer) WriteHeader(status int) {
	if a.status == 0 {
		a.status = status
	}
}

func (a *heldAnswer) Write(part []byte) (int, error) {
	if a.WriteHeader(http.StatusOK); !a.streaming && a.body.Len()+len(part) <= maxHeld {
		return a.body.Write(part)
	}
	if err := a.stream(); err != nil {
		return 0, err
	}
	return a.ResponseWriter.Write(part)
}

func (a *heldAnswer) Flush() {
	if a.stream() == nil {
		_ = http.NewResponseController(a.ResponseWriter).Flush() // the next write fails too
	}
}

// Unwrap is for [http.ResponseController].
func (a *heldAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *heldAnswer) stream() error {
	if a.streaming {
		return nil
	}
	a.streaming = true
	a.Header().Set("Connection", "close")
	return a.send()
}

func (a *heldAnswer) send() error {
	a.WriteHeader(http.StatusOK)
	a.ResponseWriter.WriteHeader(a.status)
	_, err := a.body.WriteTo(a.ResponseWriter)
	return err
}
