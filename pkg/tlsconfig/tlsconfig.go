// Package tlsconfig makes TLS settings from PEM files that flags name.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/spf13/pflag"
)

// Files are the PEM files of one end of a connection.
type Files struct {
	CA        string // who vouches for the other end
	Cert, Key string // this end's own
}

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
	certificates, pool, err := f.load()
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: certificates, RootCAs: pool}, nil
}

// Server returns a server's settings, or nil if no file is named. With a CA it
// requires client certificates.
func (f *Files) Server() (*tls.Config, error) {
	if *f == (Files{}) {
		return nil, nil
	}
	certificates, pool, err := f.load()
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

func (f *Files) load() (certificates []tls.Certificate, pool *x509.CertPool, err error) {
	if (f.Cert == "") != (f.Key == "") {
		return nil, nil, fmt.Errorf("%s is only half of a TLS certificate and its key", f.Cert+f.Key)
	}
	if f.Cert != "" {
		own, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, nil, fmt.Errorf("TLS certificate %s with key %s: %w", f.Cert, f.Key, err)
		}
		certificates = append(certificates, own)
	}
	if f.CA != "" {
		text, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, nil, fmt.Errorf("TLS CA: %w", err)
		}
		if pool = x509.NewCertPool(); !pool.AppendCertsFromPEM(text) {
			return nil, nil, fmt.Errorf("TLS CA %s has no PEM certificate", f.CA)
		}
	}
	return certificates, pool, nil
}
