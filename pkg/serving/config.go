// Package serving is the life of a Lockstock service on its port: who may call it,
// what it answers before it can work, and how it ends without dropping a request.
package serving

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel/trace"

	"github.com/lockstock/lockstock/internal/reload"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// Config is the settings that both services have. Errors name a field by its flag.
type Config struct {
	Listen        string
	TLS           tlsconfig.Files
	Keys          []string
	KeysFile      string
	NoAuth        bool
	LogRate       int
	ShutdownDelay time.Duration
	PprofListen   string

	// These are set by ReloadFiles.
	hangups  chan os.Signal
	renewals map[string]reload.Loader
}

// AddFlags adds the flags, with a default address.
func (c *Config) AddFlags(flags *pflag.FlagSet, listen string) {
	flags.StringVar(&c.Listen, "listen", listen, "`address` to serve on")
	c.TLS.AddServerFlags(flags)
	// Not a StringSlice, whose parse errors quote the value.
	flags.StringArrayVar(&c.Keys, "api-keys", nil, "`keys` as NAME SECRET GRANT…, with commas between; best set in the environment")
	flags.StringVar(&c.KeysFile, "api-keys-file", "", "`file` of more keys, one to a line")
	flags.BoolVar(&c.NoAuth, "no-auth", false, "answer everyone, even beyond loopback")
	flags.IntVar(&c.LogRate, "log-requests", 20, "most requests logged in a second, and as many again that failed")
	flags.DurationVar(&c.ShutdownDelay, "shutdown-delay", time.Second, "how long to go on serving after SIGTERM, with /readyz failing")
	flags.StringVar(&c.PprofListen, "pprof-listen", "", "loopback `address` on which to serve /debug/pprof/, such as 127.0.0.1:6060")
}

// NoArgs is [cobra.NoArgs] without the quotation, for a stray word may be the secret
// of a key that was not quoted.
func NoArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags: put quotes around a value that has spaces", cmd.Name())
	}
	return nil
}

// A Service is what a server needs to know of the program that it serves.
type Service struct {
	Name   string
	Grants auth.Grammar
	Log    *slog.Logger
	Tracer trace.Tracer // or nil, for no traces

	// Requests is how many can be in progress with a connection each, on top of the
	// idle ones. Any more wait to be accepted, which takes none of our memory.
	Requests int

	// Parked is how many more connections can stay open in a crowd. Their requests take turns,
	// which can delay one by seconds. Any more are closed after each answer.
	Parked int

	// RequestTimeout is how long those in progress may need at shutdown.
	RequestTimeout time.Duration
}

// Start opens the port. Until [Server.Serve], the process is alive there and not
// ready. The caller must close the server.
func (c Config) Start(svc Service) (*Server, error) {
	switch {
	case c.LogRate < 0:
		return nil, fmt.Errorf("--log-requests %d is negative", c.LogRate)
	case c.ShutdownDelay < 0:
		return nil, fmt.Errorf("--shutdown-delay %v is negative", c.ShutdownDelay)
	}
	loaded, err := c.credentials(svc.Grants)
	if err != nil {
		return nil, err
	}
	keys := loaded.keys.Keys()
	front := httpapi.NewFront(svc.Name, svc.Log)
	front.Tracer, front.LogRate, front.Local = svc.Tracer, c.LogRate, keys == nil && c.TLS.CA == "" && !c.NoAuth

	listener, err := c.listen(front.Local)
	if err != nil {
		return nil, err
	}
	if loaded.tls.Load() != nil {
		listener = tls.NewListener(listener, loaded.latestTLS())
	}
	s := &Server{Front: front, Keys: keys, Keyring: &loaded.keys, delay: c.ShutdownDelay, grace: svc.RequestTimeout + time.Second}
	if c.PprofListen != "" {
		if s.profiler, err = startProfiler(c.PprofListen, svc.Log); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	s.start(listener, svc)
	if c.hangups != nil {
		s.watch(&loaded.files, c.hangups)
	}
	return s, nil
}

func (c Config) keys(grants auth.Grammar, read tlsconfig.ReadFile) (keys auth.Keys, err error) {
	if len(c.Keys) > 0 {
		if keys, err = keys.With(strings.Join(c.Keys, "\n"), grants); err != nil {
			return nil, fmt.Errorf("--api-keys: %w", err)
		}
	}
	if c.KeysFile != "" {
		text, err := read(filepath.Clean(c.KeysFile))
		if err == nil {
			keys, err = keys.With(string(text), grants)
		} else {
			err = errors.Unwrap(err) // without the path, which may be a key by mistake
		}
		if err != nil {
			return nil, fmt.Errorf("--api-keys-file: %w", err)
		}
	}
	if keys != nil && c.NoAuth {
		return nil, errors.New("give either API keys or --no-auth")
	}
	return keys, nil
}

func (c Config) listen(onlyLoopback bool) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if onlyLoopback && !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("--listen %s goes beyond loopback, and the service answers everyone: give it --api-keys, or --no-auth if that is meant", c.Listen)
	}
	return net.ListenTCP("tcp", addr)
}
