package relay

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
)

// An identity is a process's key pair. Its certificate only carries the key: nobody checks its
// names, dates or signature, because it is the database that vouches for the key.
type identity struct {
	publicKey   string
	certificate tls.Certificate
}

func newIdentity() identity {
	public, private, keyErr := ed25519.GenerateKey(nil)
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err := errors.Join(keyErr, err); err != nil {
		panic(err) // it has no input, and crypto/rand cannot fail
	}
	return identity{hex.EncodeToString(public), tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}}
}

// config is for either side. Check [peerKey] after the handshake, and before anything is sent.
func (i identity) config() *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{i.certificate}, MinVersion: tls.VersionTLS13, NextProtos: []string{protocol()},
		ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		InsecureSkipVerify: true, //nolint:gosec // The key is checked instead.
	}
}

// peerKey returns the public key whose private half the peer has shown that it has.
func peerKey(conn *tls.Conn) string {
	key, _ := conn.ConnectionState().PeerCertificates[0].PublicKey.(ed25519.PublicKey) // any other sort is nobody's
	return hex.EncodeToString(key)
}
