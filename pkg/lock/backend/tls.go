package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A tlsDriver explains a missing client certificate. In TLS 1.3 the server's refusal
// comes after the client's handshake has succeeded, so the client often sees only a
// broken pipe. Failing the handshake would shut out servers that ask but do not insist.
type tlsDriver struct {
	lock.Driver
	certificates []tls.Certificate
	hadNone      atomic.Bool // when a server last asked
}

func (c Config) openWithTLS(open opener) (lock.Driver, error) {
	secure, err := c.TLS.Client()
	if err != nil {
		return nil, err
	}
	secure = cmp.Or(secure, &tls.Config{})
	d := &tlsDriver{certificates: secure.Certificates}
	secure.GetClientCertificate = d.certificate
	if d.Driver, err = open(c, secure); err != nil {
		return nil, err
	}
	return d, nil
}

// ifHTTPS returns secure if any of the URLs needs it, and otherwise nil.
func ifHTTPS(urls []*url.URL, secure *tls.Config) *tls.Config {
	if slices.ContainsFunc(urls, func(u *url.URL) bool { return u.Scheme == "https" }) {
		return secure
	}
	return nil
}

// certificate chooses as crypto/tls would, and notes if nothing fits.
func (d *tlsDriver) certificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	fits := len(d.certificates) > 0 && request.SupportsCertificate(&d.certificates[0]) == nil
	d.hadNone.Store(!fits)
	if fits {
		return &d.certificates[0], nil
	}
	return &tls.Certificate{}, nil
}

func (d *tlsDriver) explain(err error) error {
	if d.hadNone.Load() && errors.Is(err, lock.ErrUnavailable) {
		return fmt.Errorf("%w (the server asked for a client certificate, and --lock-tls-cert names none that it accepts)", err)
	}
	return err
}

func (d *tlsDriver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	grant, err := d.Driver.Acquire(ctx, req)
	return grant, d.explain(err)
}

func (d *tlsDriver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	ttl, err := d.Driver.Renew(ctx, id)
	return ttl, d.explain(err)
}

func (d *tlsDriver) Release(ctx context.Context, id lock.LeaseID) error {
	return d.explain(d.Driver.Release(ctx, id))
}

func (d *tlsDriver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	locks, err := d.Driver.List(ctx, prefix)
	return locks, d.explain(err)
}

func (d *tlsDriver) ForceRelease(ctx context.Context, name string) error {
	return d.explain(d.Driver.ForceRelease(ctx, name))
}

func (d *tlsDriver) Ping(ctx context.Context) error { return d.explain(d.Driver.Ping(ctx)) }
