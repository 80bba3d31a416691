package etcdlock

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// loginPause is the least time between logins, each of which costs etcd a password hash.
const loginPause = time.Second

var errLoginDue = errors.New("a login is due")

// A login keeps one member's auth token fresh, in place of etcd's client. That one
// sends its old token with the request for a new one, which etcd 3.4 refuses for
// good, and logs in again for every keep-alive.
type login struct {
	username, password string

	turn   chan struct{} // a mutex that a caller can give up on
	latest atomic.Pointer[session]
}

// A session is the outcome of logging in.
type session struct {
	token string // empty if etcd wants no login
	err   error
	began time.Time
}

// withLogin returns the options that make a connection log in.
func withLogin(username, password string) []grpc.DialOption {
	l := &login{username: username, password: password, turn: make(chan struct{}, 1)}
	l.latest.Store(&session{err: errLoginDue})
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(l.call), grpc.WithChainStreamInterceptor(l.stream)}
}

// call repeats a call whose token was refused, and which therefore did nothing.
func (l *login) call(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if s := l.latest.Load(); s.err == nil {
		err := invoke(s.attach(ctx), method, req, reply, cc, opts...)
		if status.Code(err) == codes.DeadlineExceeded && time.Since(s.began) > loginPause {
			// A restored etcd does not refuse a later token, but waits for its log to get that far.
			l.latest.CompareAndSwap(s, &session{token: s.token, err: errLoginDue})
		}
		if !needsLogin(err) {
			return err
		}
	}
	s := l.renew(ctx, cc, invoke)
	if s.err != nil {
		return s.err
	}
	return invoke(s.attach(ctx), method, req, reply, cc, opts...)
}

// stream need not log in. A watch or keep-alive that is refused is tried again, and
// within a [heartbeat] a probe has renewed the token.
func (l *login) stream(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	return open(l.latest.Load().attach(ctx), desc, cc, method, opts...)
}

// renew logs in, once for all the callers that need it together.
func (l *login) renew(ctx context.Context, cc *grpc.ClientConn, invoke grpc.UnaryInvoker) *session {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return &session{err: ctx.Err()}
	}
	if s := l.latest.Load(); time.Since(s.began) < loginPause {
		return s
	}

	// The bare call does not wait for a connection, and says why there is none.
	var res pb.AuthenticateResponse
	err := rpctypes.Error(invoke(ctx, pb.Auth_Authenticate_FullMethodName, &pb.AuthenticateRequest{Name: l.username, Password: l.password}, &res, cc))
	if errors.Is(err, rpctypes.ErrAuthNotEnabled) {
		err = nil
	}
	s := &session{token: res.Token, err: err, began: time.Now()}
	if err == nil || errors.Is(err, rpctypes.ErrAuthFailed) { // etcd's verdict, and not this caller's bad luck
		l.latest.Store(s)
	}
	return s
}

func (s *session) attach(ctx context.Context) context.Context {
	if s.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, rpctypes.TokenFieldNameGRPC, s.token)
}

// refusals are what etcd says of a token that has expired, that is older than a change
// to its users, or that is missing, with and without a client certificate in its place.
var refusals = []error{rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision, rpctypes.ErrUserEmpty, rpctypes.ErrPermissionDenied}

func needsLogin(err error) bool {
	return err != nil && (slices.Contains(refusals, rpctypes.Error(err)) ||
		strings.HasSuffix(err.Error(), "auth: revision in header is old")) // ErrAuthOldRevision, as etcd 3.4 words it
}
