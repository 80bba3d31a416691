package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// callTimeout outlasts a replica's restart, without leaving someone who mistyped a URL
// to wait for a minute.
const callTimeout = 20 * time.Second

// serverFlags say how a command reaches a running inventory.
type serverFlags struct {
	urls   []string
	apiKey string
	tls    tlsconfig.Files
}

func (s *serverFlags) add(flags *pflag.FlagSet) {
	flags.StringSliceVar(&s.urls, "server", nil, "`URLs` of a load balancer or of each replica, with commas between")
	flags.StringVar(&s.apiKey, "api-key", "", "the `secret` of an API key; best set in the environment")
	s.tls.AddClientFlags(flags, "server", "the service")
}

// client returns one that keeps this many connections to each server, and reads the present state.
func (s *serverFlags) client(connections int) (*inventoryclient.Client, error) {
	if len(s.urls) == 0 {
		return nil, errors.New("--server is missing: give the URL of a load balancer, or of each replica")
	}
	secure, err := s.tls.Client()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: secure, MaxIdleConnsPerHost: connections}
	client, err := inventoryclient.New(inventoryclient.Config{
		URLs: s.urls, APIKey: s.apiKey, Timeout: callTimeout, HTTP: &http.Client{Transport: transport},
	})
	if err != nil {
		return nil, fmt.Errorf("--server or --api-key: %w", err)
	}
	return client.Fresh(), nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
