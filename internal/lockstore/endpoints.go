package lockstore

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// A syntax is what one store's endpoints may look like, besides host:port.
type syntax struct {
	plain, secure string // the schemes without and with TLS
	socket        bool   // unix:///path
	login         bool   // user:password@
	path          bool
	defaultPort   bool // a URL may leave the port out
}

// urls returns the endpoints as URLs.
func (c Config) urls(s syntax) ([]*url.URL, error) {
	var urls []*url.URL
	for endpoint := range strings.SplitSeq(strings.Join(c.Endpoints, ","), ",") {
		if endpoint = strings.TrimSpace(endpoint); endpoint == "" {
			continue
		}
		u, err := s.parse(endpoint, c.hasTLSFiles())
		if err != nil {
			return nil, endpointError(len(urls), err)
		}
		urls = append(urls, u)
	}
	if urls == nil {
		return nil, fmt.Errorf("needs %s", endpoints)
	}
	return urls, nil
}

// endpointError gives only an endpoint's position, since it may hold a password.
func endpointError(index int, err error) error {
	return fmt.Errorf("%s: number %d %w", endpoints, index+1, err)
}

func (s syntax) parse(endpoint string, secure bool) (*url.URL, error) {
	bare := !strings.Contains(endpoint, "://")
	if bare && secure {
		endpoint = s.secure + "://" + endpoint
	} else if bare {
		endpoint = s.plain + "://" + endpoint
	}
	u, err := url.Parse(endpoint)
	switch {
	case err != nil || !s.locates(u, bare):
		return nil, fmt.Errorf("is not %v", s)
	case secure && u.Scheme != s.secure:
		return nil, fmt.Errorf("is plain text, but TLS files are given: write host:port or %s://host:port", s.secure)
	case u.User != nil && !s.login:
		return nil, fmt.Errorf("has a user or password, which belong in %s and %s", username, password)
	case u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@"):
		return nil, errors.New("has options, which are not taken, or a password that is not percent-encoded")
	case u.Host != "" && strings.Trim(u.Path, "/") != "" && !s.path:
		return nil, errors.New("has a path: use --lock-namespace to keep deployments apart")
	}
	return u, nil
}

// locates reports whether u says where a server is.
func (s syntax) locates(u *url.URL, bare bool) bool {
	if u.Scheme == "unix" {
		return s.socket && u.Host == "" && u.Path != ""
	}
	return (u.Scheme == s.plain || u.Scheme == s.secure) && u.Hostname() != "" && (u.Port() != "" || s.defaultPort && !bare)
}

func (s syntax) String() string {
	forms := "host:port or " + s.plain + "://host:port"
	if s.secure != "" {
		forms += " or " + s.secure + "://host:port"
	}
	if s.socket {
		forms += " or unix:///path"
	}
	return forms
}

func each(urls []*url.URL, text func(*url.URL) string) []string {
	texts := make([]string, len(urls))
	for i, u := range urls {
		texts[i] = text(u)
	}
	return texts
}
