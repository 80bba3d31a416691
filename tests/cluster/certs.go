package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// Certs are the files of a server and a client that one new CA has signed for. The
// server's only name is the loopback IP address.
type Certs struct {
	Server, Client tlsconfig.Files
}

// NewCerts returns certificates that no other Certs trust.
func (c *Cluster) NewCerts() (certs Certs, err error) {
	dir, err := c.TempDir()
	if err != nil {
		return certs, err
	}
	root := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	caFiles, err := issue(filepath.Join(dir, "ca"), root, nil)
	if err != nil {
		return certs, err
	}
	ca, err := tls.LoadX509KeyPair(caFiles.Cert, caFiles.Key)
	if err != nil {
		return certs, err
	}
	server := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, IPAddresses: []net.IP{net.ParseIP(loopback)}}
	if certs.Server, err = issue(filepath.Join(dir, "server"), server, &ca); err != nil {
		return certs, err
	}
	client := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	certs.Client, err = issue(filepath.Join(dir, "client"), client, &ca)
	certs.Server.CA, certs.Client.CA = caFiles.Cert, caFiles.Cert
	return certs, err
}

// issue writes a new key and its certificate. With no CA it signs for itself.
func issue(path string, cert *x509.Certificate, ca *tls.Certificate) (tlsconfig.Files, error) {
	files := tlsconfig.Files{Cert: path + ".pem", Key: path + ".key"}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return files, err
	}
	cert.Subject = pkix.Name{CommonName: filepath.Base(path)}
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if ca == nil {
		ca = &tls.Certificate{Leaf: cert, PrivateKey: key}
	}
	certDER, err := x509.CreateCertificate(rand.Reader, cert, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return files, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return files, err
	}
	return files, errors.Join(
		os.WriteFile(files.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600),
		os.WriteFile(files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600),
	)
}
