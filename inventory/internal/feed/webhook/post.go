package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// maxAnswer bounds what is read of an answer's headers, and of its body.
const maxAnswer = 64 << 10

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxResponseHeaderBytes: maxAnswer,

		// A dial outlives the request that began it, so it needs bounds of its own.
		DialContext: (&net.Dialer{Timeout: time.Minute}).DialContext, TLSHandshakeTimeout: time.Minute, IdleConnTimeout: time.Minute,
	}
}

// post returns nil if the endpoint has accepted a message. Its errors can be shown to anyone.
func (e *Endpoint) post(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	req, err := e.request(ctx, m)
	if err != nil {
		return err
	}
	res, err := e.transport.RoundTrip(req) // which, unlike a client, follows no redirect
	if err != nil {
		return e.explain(ctx, err)
	}
	defer res.Body.Close()
	_, _ = io.CopyN(io.Discard, res.Body, maxAnswer) // only so that the connection can be used again

	switch status := strings.TrimSpace(fmt.Sprint(res.StatusCode, " ", http.StatusText(res.StatusCode))); res.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the endpoint answered %s, and redirects are not followed", status)
	default:
		return fmt.Errorf("the endpoint answered %s", status)
	}
}

func (e *Endpoint) request(ctx context.Context, m message) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.origin, bytes.NewReader(m.body))
	if err != nil {
		return nil, err
	}
	req.URL = e.url
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}

	id, now := m.id(), time.Now()
	signatures := make([]string, len(e.signers))
	for i, signer := range e.signers {
		if signatures[i], err = signer.Sign(id, now, m.body); err != nil {
			return nil, err
		}
	}
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Lockstock")
	req.Header["Idempotency-Key"] = nil // not sent, but net/http may now replace an idle connection that turns out to be closed
	return req, nil
}

// explain says why no answer came. It passes on only the errors that name no more than the host.
// Others quote what the endpoint wrote, and that can be the request, with its URL.
func (e *Endpoint) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the endpoint did not answer within %v", e.timeout)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errors.New("the endpoint does not speak TLS")
	}
	return errors.New("the endpoint hung up, or its answer was not valid HTTP")
}
