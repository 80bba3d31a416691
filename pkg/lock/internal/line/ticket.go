package line

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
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

	Mode    lock.Mode
	Permits int

	granted, gone, contended chan struct{}
}

// NewTicket returns the ticket for a request, yet to be numbered.
func NewTicket(req lock.Request) *Ticket {
	return &Ticket{Names: req.Names, Owner: req.Owner, Since: time.Now(), Mode: cmp.Or(req.Mode, lock.Exclusive), Permits: req.Permits}
}

// Granted is closed when the ticket's turn has come.
func (t *Ticket) Granted() <-chan struct{} { return t.granted }

func (t *Ticket) holds() bool { return closed(t.granted) }

// Gone is closed when the ticket has left the line.
func (t *Ticket) Gone() <-chan struct{} { return t.gone }

// Contended is closed once another ticket has stood next to this one in the line of a name.
func (t *Ticket) Contended() <-chan struct{} { return t.contended }

func (t *Ticket) contend() {
	if !closed(t.contended) {
		close(t.contended)
	}
}

// Description returns the ticket as the lease that it is once it has been granted.
func (t *Ticket) Description() lock.Description {
	return lock.Description{Names: t.Names, Holder: lock.Holder{Owner: t.Owner, Fence: t.Fence, Mode: t.Mode, Permits: t.Permits, Since: t.Since}}
}

// Encode returns the ticket, without its number, as lines of text. Names and
// owners are printable, so nothing needs escaping.
func (t *Ticket) Encode() string {
	head := []string{t.Since.UTC().Format(time.RFC3339Nano), t.Owner, string(t.Mode), strconv.Itoa(t.Permits)}
	return strings.Join(append(head, t.Names...), "\n")
}

// Decode reads what [Ticket.Encode] wrote.
func Decode(fence lock.Fence, text string) (*Ticket, error) {
	lines := strings.Split(text, "\n")
	if len(lines) < 5 {
		return nil, errors.New("not a ticket: it names no lock")
	}
	since, sinceErr := time.Parse(time.RFC3339Nano, lines[0])
	permits, permitsErr := strconv.Atoi(lines[3])
	if err := cmp.Or(sinceErr, permitsErr); err != nil {
		return nil, fmt.Errorf("not a ticket: %w", err)
	}
	mode := lock.Mode(lines[2])
	if mode != lock.Exclusive && mode != lock.Shared {
		return nil, fmt.Errorf("not a ticket: its mode is %.40q", mode)
	}
	return &Ticket{Fence: fence, Since: since, Owner: lines[1], Mode: mode, Permits: permits, Names: lines[4:]}, nil
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
