//go:build !short

package clients

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// TTLs, in milliseconds. A test that waits for an expiry uses the short one, and one in
// which a lease must survive a fault on a busy machine uses the long one.
const (
	shortTTL = 3000
	longTTL  = 9000
)

// A scene is one test's lock, on one client.
type scene struct {
	*testing.T
	language language
	name     string // of the lock
	cluster  *cluster.Cluster
	rival    *lock.Locker // on the standing lockd, as "rival"
}

var scenes atomic.Int64

func newScene(t *testing.T, l language) *scene {
	t.Parallel()
	driver, err := httplock.New(httplock.Config{URLs: []string{urlOf(standing)}})
	must.OK(t, err)
	rival := lock.New(driver, lock.Options{Owner: "rival", TTL: time.Minute})
	// The name needs escaping wherever it goes.
	name := fmt.Sprintf(`%d "é/%%+ \`, scenes.Add(1))
	return &scene{T: t, language: l, name: name, cluster: cluster.ForTest(t), rival: must.CloseLater(t, rival)}
}

// onEach runs a test on the languages' clients, or on all three if none is named.
func onEach(t *testing.T, test func(*scene), languages ...language) {
	t.Parallel()
	if languages == nil {
		languages = []language{golang, java, node}
	}
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) { test(newScene(t, l)) })
	}
}

func urlOf(lockd *cluster.Process) string { return "http://" + lockd.Addr }

// lockd starts a replica of the standing lockd, for the test to harm.
func (s *scene) lockd(flags ...string) *cluster.Process {
	s.Helper()
	replicas, err := s.cluster.Lockd(s.Context(), 1, lockdFlags(flags...)...)
	must.OK(s, err)
	return replicas[0]
}

// take has the rival wait for the lock.
func (s *scene) take() *lock.Lease {
	s.Helper()
	lease, err := s.rival.AcquireRequest(s.Context(), lock.Request{Names: []string{s.name}, Wait: must.Patience})
	must.OK(s, err)
	return lease
}

func (s *scene) release(lease *lock.Lease) {
	s.Helper()
	must.OK(s, lease.Release(s.Context()))
}

func (s *scene) status() lock.Status {
	s.Helper()
	locks, err := s.rival.List(s.Context(), s.name)
	must.OK(s, err)
	if len(locks) == 0 {
		return lock.Status{}
	}
	return locks[0]
}

func (s *scene) awaitWaiters(n int) {
	s.Helper()
	must.Await(s, fmt.Sprint(n, " waiters"), func() bool { return len(s.status().Waiters) == n })
}

// wantFree does not wait, so it tells a release from an expiry.
func (s *scene) wantFree() {
	s.Helper()
	must.Empty(s, "holders", s.status().Holders)
}

// A command is one line to a driver.
type command struct {
	Op string `json:"op"`

	URLs        []string `json:"urls,omitzero"`
	Key         string   `json:"key,omitzero"`
	CA          string   `json:"ca,omitzero"`
	Cert        string   `json:"cert,omitzero"`
	CertKey     string   `json:"cert_key,omitzero"`
	RequestWait int      `json:"request_wait_ms,omitzero"`

	Names   []string  `json:"names,omitzero"` // the default is the scene's lock
	TTL     int       `json:"ttl_ms,omitzero"`
	Wait    *int      `json:"wait_ms,omitzero"` // the default is without limit
	Mode    lock.Mode `json:"mode,omitzero"`
	Permits int       `json:"permits,omitzero"`
	Period  int       `json:"period_ms,omitzero"`

	File    string `json:"file,omitzero"`
	Workers int    `json:"workers,omitzero"`
	Times   int    `json:"times,omitzero"`

	Read string `json:"read,omitzero"`
}

// A program is a driver or the example, while it runs.
type program struct {
	s     *scene
	cmd   *exec.Cmd
	stdin io.WriteCloser
	lines chan string // of standard output, and closed at its end
}

func (s *scene) start(argv ...string) *program {
	s.Helper()
	p := &program{s: s, cmd: s.cluster.Client(s.Context(), argv...), lines: make(chan string, 100)}
	p.cmd.Stderr, p.stdin = s.Output(), must.Get(p.cmd.StdinPipe())
	stdout := bufio.NewScanner(must.Get(p.cmd.StdoutPipe()))
	must.OK(s, p.cmd.Start())
	go func() {
		defer close(p.lines)
		for stdout.Scan() {
			p.lines <- stdout.Text()
		}
	}()
	s.Cleanup(func() { _ = p.cmd.Wait() }) // the end of the test's context has killed it
	return p
}

// client starts the driver of the scene's language, on the URLs.
func (s *scene) client(urls ...string) *program {
	s.Helper()
	p := s.start(s.language.argv...)
	p.do(command{Op: "open", URLs: urls}, "opened")
	return p
}

func (p *program) send(c command) {
	p.s.Helper()
	if c.Names == nil {
		c.Names = []string{p.s.name}
	}
	must.OK(p.s, json.NewEncoder(p.stdin).Encode(c))
}

// do sends a command, and then is want.
func (p *program) do(c command, start string, fragments ...string) string {
	p.s.Helper()
	p.send(c)
	return p.want(start, fragments...)
}

// want reads a line, which must have the start and each fragment, and returns the rest of it.
func (p *program) want(start string, fragments ...string) string {
	p.s.Helper()
	line := p.next()
	rest, ok := strings.CutPrefix(line, start)
	if !ok || !must.HasAll(rest, fragments...) {
		p.s.Fatalf("got the line %q, want %q and then %q", line, start, fragments)
	}
	return strings.TrimSpace(rest)
}

const exited = "(it has exited)"

func (p *program) next() string {
	p.s.Helper()
	select {
	case line, ok := <-p.lines:
		if !ok {
			return exited
		}
		return line
	case <-time.After(must.Patience):
		p.s.Fatal("gave up waiting for a line")
		return ""
	}
}

func (p *program) wantExit() {
	p.s.Helper()
	p.want(exited)
	must.OK(p.s, p.cmd.Wait())
}

// acquire waits for the scene's lock.
func (p *program) acquire(ttl int) lock.Fence {
	p.s.Helper()
	p.send(command{Op: "acquire", TTL: ttl})
	return p.granted()
}

func (p *program) granted() lock.Fence {
	p.s.Helper()
	return lock.Fence(must.Get(strconv.ParseInt(p.want("granted"), 10, 64)))
}

func (p *program) release() {
	p.s.Helper()
	p.do(command{Op: "release"}, "released")
}

// wantLost asks at once, so the lease must read as lost whether or not the news has been printed.
func (p *program) wantLost() {
	p.s.Helper()
	p.send(command{Op: "check"})
	must.Match(p.s, "what it printed", slices.Sorted(slices.Values([]string{p.next(), p.next()})), []string{"held false", "lost"})
	p.do(command{Op: "release"}, "failed lease_lost")
}

func (p *program) signal(sig syscall.Signal) {
	p.s.Helper()
	must.OK(p.s, p.cmd.Process.Signal(sig))
}

func (s *scene) wantRising(fences ...lock.Fence) {
	s.Helper()
	if !slices.IsSorted(fences) || len(slices.Compact(slices.Clone(fences))) < len(fences) {
		s.Errorf("the fences do not rise: %v", fences)
	}
}
