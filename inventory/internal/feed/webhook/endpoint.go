package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/lockstock/lockstock/inventory/internal/feed"
)

const (
	maxSecrets   = 2 // the old and the new one, during a rotation
	minKeyBytes  = 16
	secretPrefix = "whsec_"
)

// Settings are an endpoint as the configuration gives it.
type Settings struct {
	Name    string // optional
	URL     string
	Secrets []string // each may hold several, with commas or spaces between
	Types   []string // as for [feed.ParseFilter]
}

// An Endpoint is where to send which events. Only its name and its origin may be shown: the
// rest of a URL often holds a password or a token.
type Endpoint struct {
	name, origin string

	url       *url.URL
	signers   []*standardwebhooks.Webhook
	types     feed.Filter
	timeout   time.Duration
	transport *http.Transport
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// NewEndpoint checks the settings. Its errors quote neither the URL nor a secret.
func NewEndpoint(s Settings, timeout time.Duration) (*Endpoint, error) {
	target, err := url.Parse(s.URL)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" || target.Fragment != "" {
		return nil, errors.New("the URL is not of the form https://host/path or http://host/path, with any special characters escaped")
	}
	e := &Endpoint{origin: target.Scheme + "://" + target.Host, url: target, timeout: timeout, transport: newTransport()}

	// Without a name, another host or path is another endpoint, and a new password or query is not.
	digest := sha256.Sum256([]byte(e.origin + target.EscapedPath()))
	if e.name = cmp.Or(s.Name, fmt.Sprintf("hook-%x", digest[:4])); !validName.MatchString(e.name) {
		return nil, errors.New("the name is not 1 to 64 lower-case letters, digits, dots, dashes and underscores")
	}
	if e.signers, err = parseSecrets(s.Secrets); err != nil {
		return nil, err
	}
	if e.types, err = feed.ParseFilter(s.Types); err != nil {
		return nil, err
	}
	return e, nil
}

// Name returns the name under which the database keeps the endpoint's cursor.
func (e *Endpoint) Name() string { return e.name }

func parseSecrets(lists []string) (signers []*standardwebhooks.Webhook, _ error) {
	secrets := strings.Fields(strings.ReplaceAll(strings.Join(lists, " "), ",", " "))
	if len(secrets) == 0 || len(secrets) > maxSecrets {
		return nil, fmt.Errorf("it needs one secret, or two during a rotation, and has %d", len(secrets))
	}
	for i, secret := range secrets {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
		if err != nil || len(key) < minKeyBytes {
			return nil, fmt.Errorf("secret %d is not %s and %d or more bytes in base64: make them with openssl rand -base64 32", i+1, secretPrefix, minKeyBytes)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	return signers, nil
}
