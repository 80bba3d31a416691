package httplock

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/pkg/lock"
)

const maxIDLength = 1024 // far more than any store's ids have

// Config says how to reach lockd.
type Config struct {
	// URLs are the replicas of one lockd, such as "https://lockd-1:7070". Each may
	// end in a base path.
	URLs []string

	// APIKey is sent as a bearer credential, unless it is empty.
	APIKey string

	// TLS is for https URLs. If it is nil, the system's roots are trusted.
	TLS *tls.Config
}

// A Driver is a [lock.Driver] over the replicas of one lockd.
type Driver struct {
	apiKey    string
	transport *http.Transport // not an http.Client, which follows redirects and quotes URLs
	replicas  []*replica
	current   atomic.Pointer[replica]
	answered  atomic.Bool // lockd has, at some time, so the URLs are no mistake

	open  context.Context
	close context.CancelFunc

	mu        sync.Mutex // orders additions to acquiring before Close waits for it
	closing   bool
	acquiring sync.WaitGroup
}

var (
	_ lock.OnceAcquirer = (*Driver)(nil)
	_ lock.Watcher      = (*Driver)(nil)
)

// New returns a Driver that connects when it is used, so lockd need not be up.
func New(cfg Config) (*Driver, error) {
	if len(cfg.URLs) == 0 {
		return nil, errors.New("httplock: no URLs given")
	}
	if strings.ContainsFunc(cfg.APIKey, unicode.IsControl) {
		return nil, errors.New("httplock: the API key has a line break or another control character")
	}
	d := &Driver{apiKey: cfg.APIKey, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     cfg.TLS.Clone(),
		TLSHandshakeTimeout: answerTimeout,
		Protocols:           new(http.Protocols),
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     time.Minute, // shorter than lockd's, so that this side hangs up first
	}}
	d.transport.Protocols.SetHTTP1(true) // a waiter needs a connection of its own to half-close

	for i, raw := range cfg.URLs {
		if err := checkURL(raw, cfg.TLS != nil); err != nil {
			return nil, fmt.Errorf("httplock: URL number %d %w", i+1, err)
		}
		d.replicas = append(d.replicas, &replica{url: strings.TrimRight(raw, "/")})
	}
	for i, r := range d.replicas {
		r.next = d.replicas[(i+1)%len(d.replicas)]
	}
	d.current.Store(d.replicas[0])
	d.open, d.close = context.WithCancel(context.Background())
	return d, nil
}

// checkURL does not quote the URL, which may have a password in it.
func checkURL(raw string, wantTLS bool) error {
	switch u, err := url.Parse(raw); {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return errors.New("is not of the form http://host:port or https://host:port")
	case u.User != nil, strings.ContainsAny(raw, "?#"):
		return errors.New("may not have a user, a query or a fragment")
	case wantTLS && u.Scheme != "https":
		return errors.New("is not https, though TLS is configured")
	}
	return nil
}

// Renew implements [lock.Driver].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	path, err := leasePath(id)
	if err != nil {
		return 0, err
	}
	var renewed lease
	err = d.call(ctx, request{method: http.MethodPost, path: path + "/renew", answer: &renewed})
	return renewed.TTL.duration(), err
}

// Release implements [lock.Driver].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	path, err := leasePath(id)
	if err != nil {
		return err
	}
	maybeReleased := false // by an attempt whose answer was lost
	return d.failOver(ctx, 0, func(r *replica) error {
		err := d.callAt(ctx, r, request{method: http.MethodDelete, path: path})
		if maybeReleased && errors.Is(err, lock.ErrLost) {
			return nil
		}
		maybeReleased = maybeReleased || !neverSent(err)
		return err
	})
}

// leasePath returns [lock.ErrLost] for an id that might not survive as a segment
// of a path, for lockd grants no such id.
func leasePath(id lock.LeaseID) (string, error) {
	if ident.Check(string(id), maxIDLength) != nil {
		return "", lock.ErrLost
	}
	return "/v1/leases/" + url.PathEscape(string(id)), nil
}

// List implements [lock.Driver]. Each 1,000 locks are read at a moment of their own.
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	var locks []lock.Status
	for query := (url.Values{"prefix": {prefix}, "limit": {"1000"}}); ; {
		var page struct {
			Locks []lock.Status `json:"locks"`
			Next  string        `json:"next_cursor"`
		}
		if err := d.call(ctx, request{method: http.MethodGet, path: "/v1/locks?" + query.Encode(), answer: &page}); err != nil {
			return nil, err
		}
		if locks = append(locks, page.Locks...); page.Next == "" {
			return locks, nil
		}
		if page.Next == query.Get("cursor") {
			return nil, errors.New("lockd's list does not advance: is a proxy dropping the query?")
		}
		query.Set("cursor", page.Next)
	}
}

// ForceRelease implements [lock.Driver]. It finds a replica that works and asks
// once, for a second attempt could end the next holder's lease too.
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	if err := d.Ping(ctx); err != nil {
		return err
	}
	req := request{method: http.MethodPost, path: "/v1/locks/force-release", body: map[string]string{"name": name}}
	return d.callAt(ctx, d.current.Load(), req)
}

// Ping implements [lock.Driver]. It also checks the API key, which /readyz does not.
func (d *Driver) Ping(ctx context.Context) error {
	if err := d.call(ctx, request{method: http.MethodGet, path: "/readyz"}); err != nil {
		return err
	}
	return d.call(ctx, request{method: http.MethodGet, path: "/whoami", answer: new(caller)})
}

// Close implements [lock.Driver]. It first lets cancelled acquisitions withdraw,
// for up to [lock.CallTimeout]. Granted leases live on.
func (d *Driver) Close() error {
	d.mu.Lock()
	d.closing = true
	d.mu.Unlock()
	defer time.AfterFunc(lock.CallTimeout, d.close).Stop()
	d.acquiring.Wait()
	d.close()
	d.transport.CloseIdleConnections()
	return nil
}
