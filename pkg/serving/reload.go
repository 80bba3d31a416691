package serving

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/lockstock/lockstock/internal/reload"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// ReloadFiles makes the server read its API keys and TLS files again when they change, and at
// SIGHUP, which from now on does not end the process. Guard the routes with [Server.Keyring].
//
// The server does the same for the certificates that the service shows its stores, which are
// given by their names in the log. So call this before those files are copied or used.
func (c *Config) ReloadFiles(stores map[string]*tlsconfig.Files) {
	c.hangups = make(chan os.Signal, 1)
	signal.Notify(c.hangups, syscall.SIGHUP)
	c.renewals = map[string]reload.Loader{}
	for name, files := range stores {
		c.renewals[name] = files.Renewable()
	}
}

// credentials are the settings that come from files, as they were last loaded.
type credentials struct {
	files reload.Watcher
	keys  auth.Keyring
	tls   atomic.Pointer[tls.Config] // nil for plain HTTP
}

func (c Config) credentials(grants auth.Grammar) (*credentials, error) {
	loaded := new(credentials)
	if err := loaded.files.Add("api-keys", func(read tlsconfig.ReadFile) error {
		keys, err := c.keys(grants, read)
		if err == nil {
			loaded.keys.Replace(keys)
		}
		return err
	}); err != nil {
		return nil, err
	}
	if err := loaded.files.Add("tls", func(read tlsconfig.ReadFile) error {
		secure, err := c.TLS.ServerFrom(read)
		if err != nil {
			return err
		}
		if loaded.tls.Load() != nil { // at the start there is no better one to keep
			if own := secure.Certificates[0].Leaf; own != nil && time.Now().After(own.NotAfter) {
				return fmt.Errorf("TLS certificate %s expired at %s", c.TLS.Cert, own.NotAfter.Format(time.RFC3339))
			}
		}
		loaded.tls.Store(secure)
		return nil
	}); err != nil {
		return nil, err
	}
	for name, renew := range c.renewals {
		if err := loaded.files.Add(name, renew); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// latestTLS gives each handshake the certificate and the client CA that were last loaded.
func (c *credentials) latestTLS() *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.tls.Load(), nil }}
}

// watch reloads the files until the port has closed.
func (s *Server) watch(files *reload.Watcher, hangups <-chan os.Signal) {
	promauto.With(s.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: s.Service, Name: "reloads_failing", Help: "Settings that keep their old keys or certificates, because their files are bad.",
	}, func() float64 { return float64(files.Failing()) })
	go files.Run(s.Closing, hangups, s.Log)
}
