package zklock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// A session is one ZooKeeper session. It moves between members, but once it has
// ended it is replaced, together with all that it knew.
type session struct {
	config Config
	dir    string
	conn   *zk.Conn
	events <-chan zk.Event // closed once conn has stopped
	link   *link
	view   *view

	life     context.Context
	end      context.CancelCauseFunc
	prepared chan struct{}

	mu     sync.Mutex
	places map[string]*place // by node
}

// dial returns a session that is connecting, and which the caller must run.
func dial(open context.Context, cfg Config, dir string, timeout time.Duration) (*session, error) {
	s := &session{config: cfg, dir: dir, view: newView(), prepared: make(chan struct{}), places: map[string]*place{}}
	s.life, s.end = context.WithCancelCause(open)
	s.link = newLink(s.life, s.idle)
	var err error
	s.conn, s.events, err = zk.Connect(cfg.Servers, timeout,
		zk.WithHostProvider(s.link), zk.WithDialer(s.link.dial), zk.WithEventCallback(s.notice),
		zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		s.end(err)
		return nil, fmt.Errorf("zklock: %w", err)
	}
	return s, nil
}

// notice runs on the client's goroutines, and must not block.
func (s *session) notice(event zk.Event) {
	switch {
	case event.Type != zk.EventSession:
		s.view.wake()
	case event.State == zk.StateHasSession:
		s.link.established()
		s.view.wake()
	case event.State == zk.StateDisconnected:
		s.link.drop(zk.ErrConnectionClosed)
	case event.State == zk.StateExpired:
		s.end(zk.ErrSessionExpired)
	}
}

// run returns when the session has ended and is cleared away.
func (s *session) run() {
	var tasks sync.WaitGroup
	tasks.Go(func() { s.end(s.link.monitor(s.sync)) })
	tasks.Go(func() {
		if err := s.prepare(); err != nil {
			s.end(err)
			return
		}
		close(s.prepared)
		s.follow()
	})
	<-s.life.Done()
	s.view.clear() // holders hear of it before their tickets go

	// The client's Close waits a second for an answer even with nobody to ask.
	connected := s.link.state().connected
	go s.conn.Close()
	if connected {
		defer time.AfterFunc(time.Second, func() { s.link.drop(zk.ErrClosing) }).Stop()
	} else {
		s.link.drop(zk.ErrClosing)
	}
	for open := true; open; {
		_, open = <-s.events
	}
	tasks.Wait()
}

// prepare logs in, and creates the namespace if it is new.
func (s *session) prepare() error {
	user := s.config.Username
	var acl []zk.ACL
	err := s.retry(s.life, func() (err error) {
		if user != "" {
			if err := s.conn.AddAuth("digest", []byte(user+":"+s.config.Password)); err != nil {
				return err
			}
		}
		if acl, _, err = s.conn.GetACL(s.dir); errors.Is(err, zk.ErrNoNode) {
			if _, err = s.conn.Create(s.dir, nil, zk.FlagPersistent, s.acl()); err == nil || errors.Is(err, zk.ErrNodeExists) {
				acl, _, err = s.conn.GetACL(s.dir)
			}
		}
		return err
	})
	switch {
	case errors.Is(err, zk.ErrNoAuth) && user == "":
		return fmt.Errorf("%s needs a username and password: %w", s.dir, err)
	case errors.Is(err, zk.ErrNoAuth):
		return fmt.Errorf("%s is closed to user %q with this password: %w", s.dir, user, err)
	case err != nil:
		return fmt.Errorf("%s: %w", s.dir, err)
	case user != "" && slices.Contains(acl, zk.WorldACL(zk.PermAll)[0]):
		return fmt.Errorf("%s was made without a password, and is open to anyone: delete it, or set its ACL", s.dir)
	}
	return nil
}

// checkDir ends the session if err says that its namespace was deleted. The next
// session creates it again.
func (s *session) checkDir(err error) error {
	if errors.Is(err, zk.ErrNoNode) {
		s.end(fmt.Errorf("%s: %w", s.dir, err))
	}
	return err
}

func (s *session) acl() []zk.ACL {
	if s.config.Username == "" {
		return zk.WorldACL(zk.PermAll)
	}
	return zk.AuthACL(zk.PermAll)
}

func (s *session) path(node string) string { return path.Join(s.dir, node) }

func (s *session) place(node string) *place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.places[node]
}

func (s *session) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.places) == 0
}
