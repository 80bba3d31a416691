package line

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A Ticket is one acquisition's place in a [Line].
type Ticket struct {
	Fence lock.Fence // its number, which orders the line
	Names []string
	Owner string
	Since time.Time

	granted chan struct{}
	gone    chan struct{}
}

// NewTicket returns the ticket for a request, yet to be numbered.
func NewTicket(req lock.Request) *Ticket {
	return &Ticket{Names: req.Names, Owner: req.Owner, Since: time.Now()}
}

// Granted is closed when the ticket's turn has come.
func (t *Ticket) Granted() <-chan struct{} { return t.granted }

// Gone is closed when the ticket has left the line.
func (t *Ticket) Gone() <-chan struct{} { return t.gone }

// Encode returns the ticket, without its number, as lines of text. Names and
// owners are printable, so nothing needs escaping.
func (t *Ticket) Encode() string {
	return t.Since.UTC().Format(time.RFC3339Nano) + "\n" + t.Owner + "\n" + strings.Join(t.Names, "\n")
}

// Decode reads what [Ticket.Encode] wrote.
func Decode(fence lock.Fence, text string) (*Ticket, error) {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 {
		return nil, errors.New("not a ticket: it names no lock")
	}
	since, err := time.Parse(time.RFC3339Nano, lines[0])
	if err != nil {
		return nil, fmt.Errorf("not a ticket: %w", err)
	}
	return &Ticket{Fence: fence, Since: since, Owner: lines[1], Names: lines[2:]}, nil
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
