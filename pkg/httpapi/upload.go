package httpapi

import (
	"container/list"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	maxBody    = 1 << 20         // huma's limit,
	uploadTime = 5 * time.Second // and its time for reading a body

	// Bodies that are still arriving share uploadRoom. Each counts as leastUpload or
	// more, so that there are fewer of them than a server has connections.
	uploadRoom  = 16 << 20
	leastUpload = 16 << 10
)

var errCrowdedOut = errors.New("too many bodies are arriving, and this one had taken the longest")

// uploads are the bodies that are still arriving. They hold nothing that a complete
// request needs. When they outgrow their room it is the oldest that is ended, and not
// the newest, or those who stall could keep everyone else out.
type uploads struct {
	mu    sync.Mutex
	byAge list.List // of *upload
	bytes int
}

// receive reads a request's whole body.
func (all *uploads) receive(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	u := &upload{all: all, body: http.MaxBytesReader(nil, r.Body, maxBody), conn: http.NewResponseController(w)}
	u.endAt(time.Now().Add(uploadTime))
	u.begin()
	body, err := io.ReadAll(u)
	if !u.finish() {
		return nil, errCrowdedOut
	}
	return body, err
}

type upload struct {
	all  *uploads
	body io.Reader
	conn *http.ResponseController

	// These are guarded by all.mu.
	place *list.Element // nil once it has left
	read  int
}

func (u *upload) size() int { return max(u.read, leastUpload) }

// endAt fails only on a connection that has ended already, or for a writer that has none.
func (u *upload) endAt(t time.Time) { _ = u.conn.SetReadDeadline(t) }

func (u *upload) begin() {
	u.all.mu.Lock()
	defer u.all.mu.Unlock()
	u.place = u.all.byAge.PushBack(u)
	u.all.grow(u.size())
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.body.Read(p)
	u.all.mu.Lock()
	defer u.all.mu.Unlock()
	if u.place == nil {
		return n, errCrowdedOut
	}
	before := u.size()
	u.read += n
	u.all.grow(u.size() - before)
	return n, err
}

// finish reports whether the upload had kept its place.
func (u *upload) finish() bool {
	u.all.mu.Lock()
	defer u.all.mu.Unlock()
	if u.place == nil {
		return false
	}
	u.all.remove(u)
	return true
}

func (all *uploads) grow(bytes int) {
	for all.bytes += bytes; all.bytes > uploadRoom; {
		oldest := all.byAge.Front().Value.(*upload) //nolint:errcheck // The list has nothing else.
		all.remove(oldest)
		oldest.endAt(time.Now())
	}
}

func (all *uploads) remove(u *upload) {
	all.byAge.Remove(u.place)
	all.bytes -= u.size()
	u.place = nil
}
