package lockstore

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/lockstock/lockstock/pkg/lock"
)

// clientCertificates explain a missing client certificate. In TLS 1.3 the server's refusal
// comes after the client's handshake has succeeded, so the client often sees only a
// broken pipe. Failing the handshake would shut out servers that ask but do not insist.
type clientCertificates struct {
	all     []tls.Certificate
	renewed func(*tls.CertificateRequestInfo) (*tls.Certificate, error) // if set, it replaces all
	hadNone atomic.Bool                                                 // when a server last asked
}

func (c Config) parseWithTLS(parse parser) (store, error) {
	secure, err := c.TLS.Client()
	if err != nil {
		return store{}, err
	}
	secure = cmp.Or(secure, &tls.Config{})
	certificates := &clientCertificates{all: secure.Certificates, renewed: secure.GetClientCertificate}
	secure.GetClientCertificate = certificates.choose
	s, err := parse(c, secure)
	if err != nil {
		return store{}, err
	}
	return store{checks: s.checks, open: func() (lock.Driver, error) {
		driver, err := s.open()
		if err != nil {
			return nil, err
		}
		return explained{driver, certificates.explain}, nil
	}}, nil
}

// ifHTTPS returns secure if any of the URLs needs it, and otherwise nil.
func ifHTTPS(urls []*url.URL, secure *tls.Config) *tls.Config {
	if slices.ContainsFunc(urls, func(u *url.URL) bool { return u.Scheme == "https" }) {
		return secure
	}
	return nil
}

// choose chooses as crypto/tls would, and notes if nothing fits.
func (c *clientCertificates) choose(request *tls.CertificateRequestInfo) (own *tls.Certificate, err error) {
	switch {
	case c.renewed != nil:
		own, err = c.renewed(request)
	case len(c.all) > 0 && request.SupportsCertificate(&c.all[0]) == nil:
		own = &c.all[0]
	default:
		own = &tls.Certificate{}
	}
	c.hadNone.Store(err == nil && own.Certificate == nil)
	return own, err
}

func (c *clientCertificates) explain(err error) error {
	if c.hadNone.Load() {
		return fmt.Errorf("%w (the server asked for a client certificate, and --lock-tls-cert names none that it accepts)", err)
	}
	return err
}
