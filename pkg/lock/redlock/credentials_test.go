//go:build !short

package redlock

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestRefusedCredentialsAreNamedAsTheCause(t *testing.T) {
	t.Parallel()
	s, c := site{TB: t}, cluster.ForTest(t)
	cert, file := s.selfSigned()
	addr, err := c.ReserveAddr()
	must.OK(s, err)
	_, port, err := net.SplitHostPort(addr)
	must.OK(s, err)
	_, err = c.Redis(t.Context(), 1, "--requirepass", "sesame",
		"--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-ca-cert-file", file)
	must.OK(s, err)

	roots := x509.NewCertPool()
	roots.AddCert(cert.Leaf)
	trusted := &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{cert}}
	welcome, err := New([]*redis.Options{{Addr: addr, TLSConfig: trusted, Password: "sesame"}}, "shop")
	must.OK(s, err)
	s.cycle(welcome, "a")
	must.OK(s, welcome.Close())

	for cause, opts := range map[string]*redis.Options{
		"NOAUTH":               {TLSConfig: trusted},
		"WRONGPASS":            {TLSConfig: trusted, Password: "barley"},
		"unknown authority":    {TLSConfig: &tls.Config{RootCAs: x509.NewCertPool()}, Password: "barley"},
		"certificate required": {TLSConfig: &tls.Config{RootCAs: roots}, Password: "barley"},
	} {
		opts.Addr = addr
		d, err := New([]*redis.Options{opts}, "shop")
		must.OK(s, err)
		_, first := d.Acquire(t.Context(), request("a"))
		_, later := d.List(t.Context(), "")
		for _, err := range []error{first, later, d.Ping(t.Context())} {
			if !errors.Is(err, lock.ErrUnavailable) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "barley") {
				t.Errorf("got %v, want ErrUnavailable with %q and no password", err, cause)
			}
		}
		must.OK(s, d.Close())
	}
}

// selfSigned returns a certificate for loopback, and a file with it and its key.
func (s site) selfSigned() (tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	must.OK(s, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must.OK(s, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must.OK(s, err)

	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	file := must.Write(s, "cert.pem", string(both))
	cert, err := tls.X509KeyPair(both, both)
	must.OK(s, err)
	return cert, file
}
