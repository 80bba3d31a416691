package serving

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// echo says what it was sent.
func echo(w http.ResponseWriter, r *http.Request) {
	var body []byte
	if r.URL.Path != "/v1/unread" {
		body = must.Get(io.ReadAll(r.Body))
	}
	switch w.WriteHeader(http.StatusCreated); r.URL.Path {
	case "/v1/flushed":
		_ = http.NewResponseController(w).Flush()
	case "/v1/stuck":
		<-r.Context().Done()
	}
	fmt.Fprintf(w, "%s, TLS %t", body, r.TLS != nil)
}

// A wire is one connection, which sends whatever bytes a test gives it.
type wire struct {
	*testing.T
	conn    net.Conn
	answers *bufio.Reader
}

func dial(t *testing.T, s *Server, secure *tls.Config) wire {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Addr())
	must.OK(t, err)
	must.OK(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	must.CloseLater(t, conn)
	if secure != nil {
		conn = tls.Client(conn, secure)
	}
	return wire{t, conn, bufio.NewReader(conn)}
}

func post(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

func (w wire) send(text string) wire {
	w.Helper()
	_, err := io.WriteString(w.conn, text)
	must.OK(w.T, err)
	return w
}

func (w wire) hangUp() {
	must.OK(w.T, w.conn.(*net.TCPConn).CloseWrite()) //nolint:errcheck // It was dialled so.
}

func (w wire) answer() (text string, closed bool) {
	w.Helper()
	res, err := http.ReadResponse(w.answers, nil)
	must.OK(w.T, err)
	defer res.Body.Close()
	return fmt.Sprintf("%d %s", res.StatusCode, must.Get(io.ReadAll(res.Body))), res.Close
}

func (w wire) want(text string) wire {
	w.Helper()
	if got, closed := w.answer(); got != text || closed {
		w.Fatalf("got %q, want %q; the connection was closed: %t", got, text, closed)
	}
	return w
}

// crowd serves echo as if so many connections were idle that any other is parked.
func crowd(t *testing.T, c Config, requests, parked int) (s *Server, shutDown func(), wait func() error) {
	svc := service
	svc.Requests, svc.Parked, c.Listen = requests, parked, "127.0.0.1:0"
	s, err := c.Start(svc)
	must.OK(t, err)
	must.CloseLater(t, s)
	shutDown, wait = serveAtOnce(t, s, echo)
	must.OK(t, s.places.Acquire(t.Context(), keptConnections))
	s.open.Add(keptConnections)
	return s, shutDown, wait
}

func awaitParked(t *testing.T, s *Server, n int) {
	t.Helper()
	must.Await(t, fmt.Sprint(n, " parked connections"), func() bool { return s.lot.parked.Load() == int64(n) && s.open.Load() == keptConnections })
}

func parkedWires(t *testing.T, s *Server, n int) []wire {
	wires := make([]wire, n)
	for i := range wires {
		wires[i] = dial(t, s, nil).send(post("/v1/echo", "first")).want("201 first, TLS false")
	}
	awaitParked(t, s, n)
	return wires
}

func TestMoreClientsThanPlacesKeepTheirConnections(t *testing.T) {
	const clients = 100
	s, _, _ := crowd(t, Config{}, 4, clients)
	wires := parkedWires(t, s, clients)
	for i, w := range wires {
		w.send(post("/v1/echo", fmt.Sprint(i)))
	}
	for i, w := range wires {
		w.want(fmt.Sprintf("201 %d, TLS false", i))
	}
	awaitParked(t, s, clients)
	must.Equal(t, "turns that have not ended", len(s.lot.turns), 0)
	for _, w := range wires {
		w.hangUp()
	}
	awaitParked(t, s, 0)
}

func TestParkingLosesNoByteOfTheNextRequests(t *testing.T) {
	certs, err := cluster.ForTest(t).NewCerts()
	must.OK(t, err)
	secure := must.Get(certs.Client.Client()).Clone()
	secure.ServerName = "127.0.0.1"
	long := strings.Repeat("0123456789", 1000) // more than any buffer on the way
	requests := post("/v1/echo", "a") + post("/v1/echo", "b") + post("/v1/echo", long) + post("/v1/echo", "c")

	for _, secure := range []*tls.Config{nil, secure} {
		c := Config{}
		if secure != nil {
			c.TLS = certs.Server
		}
		s, _, _ := crowd(t, c, 4, 100)
		tail := fmt.Sprint(", TLS ", secure != nil)
		for i, ahead := range []int{0, 1, 3, 4, 30, 5000} { // bytes sent before the first answer
			first := len(post("/v1/echo", "a")) + ahead
			w := dial(t, s, secure).send(requests[:first]).want("201 a" + tail)
			w.send(requests[first:]).want("201 b" + tail).want("201 " + long + tail).want("201 c" + tail)
			awaitParked(t, s, i+1)
		}
	}
}

func TestLineBreakAfterABodyIsNotTakenForARequest(t *testing.T) {
	s, _, _ := crowd(t, Config{}, 4, 100)
	w := dial(t, s, nil).send(post("/v1/echo", "a") + "\r").want("201 a, TLS false")
	w.send("\n").send(post("/v1/echo", "b") + "\r\n" + post("/v1/echo", "c")).want("201 b, TLS false").want("201 c, TLS false")
}

func TestConnectionThatCannotBeParkedIsClosedAfterItsWholeAnswer(t *testing.T) {
	s, _, _ := crowd(t, Config{}, 4, 1)
	wantClosed := func(path, body, want string) {
		t.Helper()
		if got, closed := dial(t, s, nil).send(post(path, body)).answer(); got != "201 "+want+", TLS false" || !closed {
			t.Errorf("%s got %.40q, and the connection was closed: %t", path, got, closed)
		}
	}
	long := strings.Repeat("x", maxHeld)
	wantClosed("/v1/echo", long, long)
	wantClosed("/v1/flushed", "early", "early")
	wantClosed("/v1/unread", post("/v1/echo", "must not be taken for a request"), "")
	asking := dial(t, s, nil).send("POST /v1/unread HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n")
	got, _ := asking.answer()
	must.Equal(t, "the answer to a client that asks before it sends a body", got, "201 , TLS false")
	asking.hangUp()
	parkedWires(t, s, 1)
	wantClosed("/v1/echo", "no space", "no space")
}

func TestRequestsThatWaitForLongDoNotKeepTheirTurns(t *testing.T) {
	s, _, _ := crowd(t, Config{}, 2*maxTurns, 2*maxTurns)
	wires := parkedWires(t, s, maxTurns+1)
	sent := time.Now()
	for _, w := range wires[1:] {
		w.send(post("/v1/stuck", ""))
	}
	must.Await(t, "all of them to begin", func() bool { return s.inFlight.Load() == maxTurns })
	wires[0].send(post("/v1/echo", "last")).want("201 last, TLS false")
	must.Equal(t, "the last waited for a turn to end", time.Since(sent) >= turnTime, true)
	must.Await(t, "every turn to end", func() bool { return len(s.lot.turns) == 0 })
}

func TestRequestGoesAheadWhenItsTurnDoesNotCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLot(nil, 1)
		for range maxTurns {
			l.turns <- struct{}{}
		}
		conn, _ := net.Pipe()
		began := time.Now()
		l.reserve()
		l.park(conn, []byte("GET"))
		asResumed(must.Get(l.Accept())).endTurn()
		must.Equal(t, "the wait", time.Since(began), maxLineWait)
		must.Equal(t, "turns taken", len(l.turns), maxTurns)
	})
}

func TestShutdownAnswersAParkedClientThatReturnsAndClosesTheRest(t *testing.T) {
	s, shutDown, wait := crowd(t, Config{}, 4, 2)
	wires := parkedWires(t, s, 2)
	shutDown()
	<-s.Closing.Done()
	if got, closed := wires[0].send(post("/v1/echo", "late")).answer(); got != "201 late, TLS false" || !closed {
		t.Errorf("with the port closed, got %q, and the connection was closed: %t", got, closed)
	}
	must.OK(t, wait())
	_, err := wires[1].answers.ReadByte()
	must.Is(t, err, io.EOF)
}
