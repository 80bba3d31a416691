package zklock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	callLimit  = 4 * lock.CallTimeout
	retryPause = 50 * time.Millisecond
	anyVersion = -1
)

// call runs do once the session is prepared, and turns any error into one that a
// [lock.Driver] may return. A call takes several requests, so it may go on for as
// long as a slow ensemble keeps answering, up to callLimit.
func (s *session) call(ctx context.Context, do func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	defer time.AfterFunc(lock.CallTimeout, func() {
		s.link.awaitSilence(bounded, lock.CallTimeout)
		cancel()
	}).Stop()

	var err error
	select {
	case <-s.prepared:
		err = do(bounded)
	case <-bounded.Done():
		err = bounded.Err()
	}
	switch ended := context.Cause(s.life); {
	case err == nil, errors.Is(err, lock.ErrLost), errors.Is(err, errForeign):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(ended, lock.ErrClosed):
		return ended
	case ended != nil:
		err = ended
	case bounded.Err() != nil:
		err = s.link.state().fault
	}
	// The cause goes in as text: a deadline in it is not the caller's.
	return fmt.Errorf("%w: ZooKeeper: %s", lock.ErrUnavailable, err.Error())
}

// try makes a request once there is a connection. The client takes no context, so
// the request may outlive the call: read what it writes only after success.
func (s *session) try(ctx context.Context, request func() error) error {
	if err := s.link.ready(ctx); err != nil {
		return err
	}
	s.link.requests.Add(1)
	defer s.link.requests.Add(-1)
	answer := make(chan error, 1)
	go func() { answer <- request() }()
	select {
	case err := <-answer:
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			s.link.blame(err)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// retry repeats a request until ZooKeeper has carried it out or refused it.
func (s *session) retry(ctx context.Context, request func() error) error {
	for {
		err := s.try(ctx, request)
		if err == nil || errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) {
			return err
		}
		if !pause.For(ctx, retryPause) {
			return ctx.Err()
		}
	}
}

// sync returns once the member in use has caught up with the leader.
func (s *session) sync() error {
	_, err := s.conn.Sync("/")
	return err
}

// catchUp returns once the view has every change from before the call.
func (s *session) catchUp(ctx context.Context) error {
	if err := s.retry(ctx, s.sync); err != nil {
		return err
	}
	return s.view.refresh(ctx, func() bool { return false })
}

// confirm asks a quorum whether a node exists. A read would ask only one member,
// which may have been left behind.
func (s *session) confirm(ctx context.Context, node string) error {
	return s.retry(ctx, func() error {
		_, err := s.conn.Multi(&zk.CheckVersionRequest{Path: s.path(node), Version: anyVersion})
		return err
	})
}

// delete returns [zk.ErrNoNode] only if the node was surely gone before the call.
func (s *session) delete(ctx context.Context, node string) error {
	maybeDeleted := false // by an attempt whose reply was lost
	return s.retry(ctx, func() error {
		err := s.conn.Delete(s.path(node), anyVersion)
		if errors.Is(err, zk.ErrNoNode) && maybeDeleted {
			return nil
		}
		maybeDeleted = true
		return err
	})
}
