package serving

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"net/url"
	"time"
)

// startProfiler serves pprof on a port of its own. That asks for no key, so it is
// only ever on loopback, whatever the service's own port allows.
func startProfiler(address string, log *slog.Logger) (*http.Server, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--pprof-listen: %w", err)
	}
	if !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("--pprof-listen %s goes beyond loopback: use 127.0.0.1, and a tunnel such as kubectl port-forward", address)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--pprof-listen: %w", err)
	}

	// Not pprof.Cmdline, for the command line may have secrets.
	routes := http.NewServeMux()
	routes.HandleFunc("/debug/pprof/", pprof.Index)
	routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
	routes.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Addr: listener.Addr().String(), Handler: onlyAsLocalhost(routes), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // until it is closed
	log.Info("serving pprof", "address", server.Addr)
	return server, nil
}

// onlyAsLocalhost refuses a name that a stranger's web page could have pointed at loopback.
func onlyAsLocalhost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		if _, notIP := netip.ParseAddr(name); notIP != nil && name != "localhost" {
			http.Error(w, "pprof answers only to localhost or an IP address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
