package httplock

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const maxAnswer = 256 << 20

type request struct {
	method, path string
	body, answer any // JSON, or nil
}

type acquisition struct {
	Names   []string  `json:"names"`
	Owner   string    `json:"owner,omitzero"`
	TTL     millis    `json:"ttl_ms,omitzero"`
	Wait    millis    `json:"wait_ms,omitzero"`
	Mode    lock.Mode `json:"mode,omitzero"`
	Permits int       `json:"permits,omitzero"`
	OncePer millis    `json:"once_per_ms,omitzero"`
}

type lease struct {
	ID     lock.LeaseID `json:"id"`
	Fence  lock.Fence   `json:"fence"`
	TTL    millis       `json:"ttl_ms"`
	Waited millis       `json:"waited_ms"`
}

// UnmarshalJSON refuses another service's success, which must not pass for a lease.
func (l *lease) UnmarshalJSON(data []byte) error {
	type plain lease
	if err := json.Unmarshal(data, (*plain)(l)); err != nil || l.TTL > 0 {
		return err
	}
	return errors.New("no TTL")
}

type caller struct{ Admin *bool }

// UnmarshalJSON refuses another service's success.
func (c *caller) UnmarshalJSON(data []byte) error {
	type plain caller
	if err := json.Unmarshal(data, (*plain)(c)); err != nil || c.Admin != nil {
		return err
	}
	return errors.New("no caller")
}

type millis int64

func roundUp(d time.Duration) millis { return millis((d + time.Millisecond - 1) / time.Millisecond) }

func (m millis) duration() time.Duration { return time.Duration(m) * time.Millisecond }

// send makes one request, and returns package lock's error for any answer but success.
func (d *Driver) send(ctx context.Context, r *replica, req request) error {
	out, err := d.encode(ctx, r, req)
	if err != nil {
		return err
	}
	res, err := d.transport.RoundTrip(out)
	if err != nil {
		return r.unreachable(err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxAnswer))
	switch {
	case err != nil:
		return r.unreachable(err)
	case res.StatusCode >= http.StatusMultipleChoices:
		return r.refusal(res.StatusCode, body)
	case req.answer != nil && json.Unmarshal(body, req.answer) != nil:
		return r.stranger(res.StatusCode)
	}
	d.answered.Store(true)
	return nil
}

func (d *Driver) encode(ctx context.Context, r *replica, req request) (*http.Request, error) {
	var body bytes.Buffer
	header := http.Header{}
	if req.body != nil {
		header.Set("Content-Type", "application/json")
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // or the longest names would not fit lockd's limit
		if err := encoder.Encode(req.body); err != nil {
			return nil, err
		}
	}
	if d.apiKey != "" {
		header.Set("Authorization", "Bearer "+d.apiKey)
	}
	out, err := http.NewRequestWithContext(ctx, req.method, r.url+req.path, &body)
	if err != nil {
		return nil, fmt.Errorf("%w: it has no valid URL", lock.ErrInvalid) // err would quote the lease id
	}
	out.Header = header
	return out, nil
}

// refusal returns the error that a problem's code stands for.
func (r *replica) refusal(status int, body []byte) error {
	var problem struct {
		Code   string   `json:"code"`
		Detail string   `json:"detail"`
		Names  []string `json:"names"`
		Owner  string   `json:"owner"`
		Ago    *millis  `json:"began_ms_ago"`
	}
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		return r.stranger(status)
	}
	switch code := problem.Code; {
	case code == "lock_held" && len(problem.Names) > 0:
		return &lock.HeldError{Names: problem.Names, Owner: problem.Owner}
	case code == "too_soon" && len(problem.Names) > 0 && problem.Ago == nil:
		return &lock.TooSoonError{Name: problem.Names[0], Owner: problem.Owner, Held: true}
	case code == "too_soon" && len(problem.Names) > 0:
		return &lock.TooSoonError{Name: problem.Names[0], Owner: problem.Owner, Ago: problem.Ago.duration()}
	case code == "lease_lost":
		return lock.ErrLost
	case code == "permits_mismatch":
		return explain(lock.ErrPermitsMismatch, problem.Detail)
	case code == "invalid", code == "malformed", code == "too_large":
		return explain(lock.ErrInvalid, problem.Detail)
	case code == "forbidden":
		return fmt.Errorf("lockd at %s: %s", r.url, problem.Detail)
	case code == "unauthorized":
		return fmt.Errorf("lockd at %s refused the API key, or needs one: %d %s", r.url, status, code)
	case code == "request_timeout", status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: lockd at %s: %s", lock.ErrUnavailable, r.url, problem.Detail)
	}
	return r.stranger(status)
}

// explain adds lockd's words to an error, without the part that repeats it.
func explain(kind error, detail string) error {
	if _, after, ok := strings.Cut(detail, kind.Error()); ok {
		return fmt.Errorf("%w%s", kind, after)
	}
	return fmt.Errorf("%w: %s", kind, detail)
}

// stranger is for an answer that is not lockd's. Its body may quote the path, and
// so a lease id.
func (r *replica) stranger(status int) error {
	err := fmt.Errorf("%s answered %d %s, and not as lockd would", r.url, status, http.StatusText(status))
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests { // a proxy's
		return fmt.Errorf("%w: %w", lock.ErrUnavailable, err)
	}
	return fmt.Errorf("%w: check the URL's scheme, port and path", err)
}

// unreachable tells a failure of TLS, which trying again does not mend, from one
// of the network.
func (r *replica) unreachable(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if untrusted || notTLS || failedIn(err, "remote error") { // which is how crypto/tls reports an alert
		return fmt.Errorf("TLS with lockd at %s failed: %w", r.url, err)
	}
	return fmt.Errorf("%w: lockd at %s: %w", lock.ErrUnavailable, r.url, err)
}

func neverSent(err error) bool { return failedIn(err, "dial") }

func failedIn(err error, op string) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == op
}
