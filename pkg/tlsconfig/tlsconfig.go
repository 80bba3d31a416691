// Package tlsconfig makes TLS settings from PEM files that flags name.
package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/pflag"
)

// Files are the PEM files of one end of a connection.
type Files struct {
	CA        string // who vouches for the other end
	Cert, Key string // this end's own

	renewed *atomic.Pointer[tls.Certificate] // shared by the copies; set by Renewable
}

// A ReadFile returns a file's contents, as [os.ReadFile] does.
type ReadFile = func(path string) ([]byte, error)

// AddClientFlags adds --PREFIX-tls-ca, -cert and -key, for connections to peer.
func (f *Files) AddClientFlags(flags *pflag.FlagSet, prefix, peer string) {
	flags.StringVar(&f.CA, prefix+"-tls-ca", "", "PEM `file` of the CA that signed "+peer+"'s certificate; turns TLS on")
	flags.StringVar(&f.Cert, prefix+"-tls-cert", "", "PEM `file` of a client certificate for "+peer+"; turns TLS on")
	flags.StringVar(&f.Key, prefix+"-tls-key", "", "PEM `file` of that certificate's key")
}

// AddServerFlags adds --tls-cert, --tls-key and --tls-client-ca.
func (f *Files) AddServerFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Cert, "tls-cert", "", "PEM `file` of a certificate to serve HTTPS with")
	flags.StringVar(&f.Key, "tls-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&f.CA, "tls-client-ca", "", "PEM `file` of a CA; clients must then show a certificate that it signed")
}

// Client returns a client's settings, or nil if no file is named. Without a CA it
// trusts the system's.
func (f *Files) Client() (*tls.Config, error) {
	if *f == (Files{}) {
		return nil, nil
	}
	certificates, pool, err := f.load(os.ReadFile)
	if err != nil {
		return nil, err
	}
	cfg := &tls.Config{Certificates: certificates, RootCAs: pool}
	if renewed := f.renewed; renewed != nil {
		cfg.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			if own := cmp.Or(renewed.Load(), &certificates[0]); request.SupportsCertificate(own) == nil {
				return own, nil
			}
			return &tls.Certificate{}, nil // which shows none
		}
	}
	return cfg, nil
}

// Renewable returns a function that reads the certificate and its key again. Each new
// connection then shows those, if its settings came from [Files.Client] after this call, on f
// or on a copy made since. An error leaves the old ones in use.
//
// The CA is not read again. The only way that crypto/tls offers to change it turns off its
// check of the server's name, and does not tell which IP address to check instead.
func (f *Files) Renewable() (renew func(ReadFile) error) {
	if f.Cert == "" {
		return func(ReadFile) error { return nil }
	}
	f.renewed = new(atomic.Pointer[tls.Certificate])
	return func(read ReadFile) error {
		own, err := f.loadOwn(read)
		if err == nil {
			f.renewed.Store(&own)
		}
		return err
	}
}

// Server returns a server's settings, or nil if no file is named. With a CA it
// requires client certificates.
func (f *Files) Server() (*tls.Config, error) { return f.ServerFrom(os.ReadFile) }

// ServerFrom is [Files.Server] with the files' contents from read.
func (f *Files) ServerFrom(read ReadFile) (*tls.Config, error) {
	if *f == (Files{}) {
		return nil, nil
	}
	certificates, pool, err := f.load(read)
	if err != nil {
		return nil, err
	}
	if certificates == nil {
		return nil, fmt.Errorf("the client CA %s needs a certificate and key to serve with", f.CA)
	}
	cfg := &tls.Config{Certificates: certificates, ClientCAs: pool}
	if pool != nil {
		cfg.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return cfg, nil
}

func (f *Files) load(read ReadFile) (certificates []tls.Certificate, pool *x509.CertPool, err error) {
	if (f.Cert == "") != (f.Key == "") {
		return nil, nil, fmt.Errorf("%s is only half of a TLS certificate and its key", f.Cert+f.Key)
	}
	if f.Cert != "" {
		own, err := f.loadOwn(read)
		if err != nil {
			return nil, nil, err
		}
		certificates = append(certificates, own)
	}
	if f.CA != "" {
		text, err := read(f.CA)
		if err != nil {
			return nil, nil, fmt.Errorf("TLS CA: %w", err)
		}
		if pool = x509.NewCertPool(); !pool.AppendCertsFromPEM(text) {
			return nil, nil, fmt.Errorf("TLS CA %s has no PEM certificate", f.CA)
		}
	}
	return certificates, pool, nil
}

func (f *Files) loadOwn(read ReadFile) (own tls.Certificate, err error) {
	cert, certErr := read(f.Cert)
	key, keyErr := read(f.Key)
	if err = cmp.Or(certErr, keyErr); err == nil {
		own, err = tls.X509KeyPair(cert, key)
	}
	if err != nil {
		return own, fmt.Errorf("TLS certificate %s with key %s: %w", f.Cert, f.Key, err)
	}
	return own, nil
}
