//go:build !short

package clients

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const key = "0123456789abcdef"

// coldStart is the wait of a client's first request over TLS. A new JVM on a busy machine can
// take longer over that than the 5 s that a wait without limit gives a URL to answer.
var coldStart = new(int(must.Patience.Milliseconds()))

func TestKeysAndAPrivateCA(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs, strangers := must.Get(c.NewCerts()), must.Get(c.NewCerts())
	addr := must.Get(c.ReserveAddr())
	lockd, err := c.Prepare(cluster.Command{
		Addr: addr,
		Argv: append([]string{"lockd", "serve", "--listen", addr}, lockdFlags(
			"--api-keys", "jobs "+key+" prefix=jobs/", "--tls-cert", certs.Server.Cert, "--tls-key", certs.Server.Key)...),
		Probe: func(ctx context.Context) error {
			driver := must.Get(httplock.New(httplock.Config{URLs: []string{"https://" + addr}, APIKey: key, TLS: must.Get(certs.Client.Client())}))
			return errors.Join(driver.Ping(ctx), driver.Close())
		},
	})
	must.OK(t, err)
	must.OK(t, lockd.Start(t.Context()))
	secure := []string{"https://" + addr}

	for _, l := range []language{golang, java, node} {
		t.Run(l.name, func(t *testing.T) {
			s := newScene(t, l)
			c, job := s.start(l.argv...), command{Op: "acquire", Names: []string{"jobs/" + s.name}}
			c.do(command{Op: "open", URLs: secure, Key: key, CA: certs.Client.CA}, "opened")
			c.do(command{Op: "acquire", Names: job.Names, Wait: coldStart}, "granted")
			c.release()
			c.do(command{Op: "acquire"}, "failed", "no prefix")

			// None of these is worth waiting out, though the wait has no limit.
			for cause, open := range map[string]command{
				"API key":      {URLs: secure, Key: "not-" + key, CA: certs.Client.CA},
				"TLS with":     {URLs: secure, Key: key, CA: strangers.Client.CA},
				standing.Addr:  {URLs: []string{"https://" + standing.Addr}, Key: key},
				"answered 400": {URLs: []string{"http://" + addr}, Key: key},
			} {
				open.Op = "open"
				c.do(open, "opened")
				failure := c.do(job, "failed", cause)
				must.Omit(t, "the failure", failure, key)
				must.Omit(t, "the failure", failure, "unavailable:")
			}
		})
	}
}

func TestAClientCertificate(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs := must.Get(c.NewCerts())
	lockd, err := c.SecureLockd(t.Context(), certs, key)
	must.OK(t, err)

	for _, l := range []language{golang, java, node} {
		t.Run(l.name, func(t *testing.T) {
			c := newScene(t, l).start(l.argv...)
			open := command{Op: "open", URLs: []string{"https://" + lockd[0].Addr}, Key: key, CA: certs.Client.CA}
			c.do(open, "opened")
			c.do(command{Op: "acquire", Wait: coldStart}, "failed", "TLS with")

			open.Cert, open.CertKey = certs.Client.Cert, certs.Client.Key
			c.do(open, "opened")
			c.acquire(longTTL)
		})
	}
}

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	onEach(t, func(s *scene) {
		c := s.start(s.language.argv...)
		ca, good := must.Get(s.cluster.NewCerts()).Client.CA, []string{urlOf(standing)}
		for _, bad := range []struct {
			open  command
			cause string
		}{
			{command{URLs: []string{}}, "URL"},
			{command{URLs: []string{standing.Addr}}, "http://host:port"},
			{command{URLs: []string{"http://ann:secret@" + standing.Addr}}, "user"},
			{command{URLs: good, Key: "secret\n"}, "line break"},
			{command{URLs: good, CA: ca}, "not https"},
		} {
			bad.open.Op = "open"
			must.Omit(s, "the failure", c.do(bad.open, "failed", bad.cause), "secret")
		}

		via := s.proxy(standing)
		c.do(command{Op: "open", URLs: []string{via.url}}, "opened")
		via.harm(acquiring, answer(http.StatusOK, `{"id": "other", "ok": true}`), answer(http.StatusOK, "<html>"), answer(http.StatusFound, "null"))
		for range 3 {
			c.do(command{Op: "acquire"}, "failed", "lockd")
		}
		if s.language.name != golang.name { // which has no codes
			via.harm(acquiring, answer(http.StatusNotFound, `{"code": "not_found", "detail": "as the inventory would say"}`))
			c.do(command{Op: "acquire"}, "failed not_lockd")
		}

		// Nothing listens there, and the wait has no limit.
		c.do(command{Op: "open", URLs: []string{"http://" + must.Get(s.cluster.ReserveAddr())}}, "opened")
		c.do(command{Op: "acquire"}, "failed unavailable")
	})
}
