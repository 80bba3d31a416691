package webhook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

// A message is within these, unless one event is larger. Some web frameworks refuse a body of
// over 100 kB by default, and a message that is always refused holds up all that follow it.
const (
	maxEvents = 250
	maxBytes  = 100_000
)

// A message is the body of one request. One without events is not sent.
type message struct {
	body   []byte
	events int
	next   store.Cursor // where the endpoint is once it has accepted them
}

// newMessage takes as much of a page as fits.
func newMessage(page feed.Page) (m message, err error) {
	const head, tail = `{"events":[`, `]}`
	m = message{body: []byte(head), next: page.Next}
	for i, event := range page.Events {
		text, err := json.Marshal(event)
		if err != nil {
			return m, err
		}
		if i > 0 {
			if len(m.body)+len(",")+len(text)+len(tail) > maxBytes {
				break
			}
			m.body = append(m.body, ',')
		}
		m.body, m.events = append(m.body, text...), i+1
	}
	m.body = append(m.body, tail...)
	if m.events < len(page.Events) {
		m.next, err = store.ParseCursor(page.Events[m.events-1].Cursor)
	}
	return m, err
}

// id is the same on every replica, and never the same for other events.
func (m message) id() string {
	digest := sha256.Sum256(m.body)
	return fmt.Sprintf("msg_%x", digest[:16])
}
