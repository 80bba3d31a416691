package backend_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestBadConfigNamesItsFlagAndNoPassword(t *testing.T) {
	ca := newCerts(t).Client.CA
	// Each is a backend and then flags, with "--lock-" left out.
	for settings, want := range map[string]string{
		"memory ttl=1ns":      "--lock-ttl",
		"file namespace=../n": "--lock-namespace",
		"consul":              "--lock-backend consul",
		"etcd endpoints=,":    "needs --lock-endpoints",

		"file endpoints=127.0.0.1:1":                "takes no --lock-endpoints",
		"file tls-ca=ca.pem":                        "takes no --lock-tls-ca",
		"memory password=hunter2":                   "takes no --lock-password",
		"lockd endpoints=127.0.0.1:1 username=u":    "takes no --lock-username",
		"lockd endpoints=127.0.0.1:1 namespace=n":   "takes no --lock-namespace",
		"zookeeper endpoints=127.0.0.1:1 tls-key=k": "takes no --lock-tls-ca",

		"mysql":                       "needs --lock-dsn",
		"mysql endpoints=127.0.0.1:1": "takes no --lock-endpoints",
		"mysql dsn=u@tcp(127.0.0.1:1)/d password=hunter2":                     "takes no --lock-password",
		"file dsn=u:hunter2@tcp(127.0.0.1:1)/d":                               "takes no --lock-dsn",
		"mysql dsn=u:hunter2@tcp(127.0.0.1:1)/":                               "names no database",
		"mysql dsn=u:hunter2@127.0.0.1:1/d":                                   "--lock-dsn: the DSN is not of the form",
		"mysql dsn=u:hunter2/d":                                               "--lock-dsn: the DSN is not of the form",
		"mysql dsn=u:hunter2@tcp(127.0.0.1:1)/d?tls=skip-verify tls-ca=" + ca: "an unverified server",

		"etcd endpoints=redis://:hunter2@127.0.0.1:1":        "number 1 is not host:port",
		"redis endpoints=127.0.0.1:1,:hunter2@127.0.0.1:x":   "number 2 is not host:port",
		`redis endpoints=redis://:"hunter2@127.0.0.1:1`:      "number 1 is not host:port",
		"redis endpoints=127.0.0.1":                          "number 1 is not host:port",
		"redis endpoints=unix:///hunter2":                    "number 1 is not host:port",
		"redis endpoints=redis://u:1/hunter2@127.0.0.1:1":    "not percent-encoded",
		"redis endpoints=rediss://127.0.0.1:1?skip_verify=1": "has options",
		"redis endpoints=redis://127.0.0.1:1/hunter2":        "not a database's number",
		"zookeeper endpoints=127.0.0.1:1/chroot":             "has a path",

		"etcd endpoints=http://u:hunter2@127.0.0.1:1":              "belong in --lock-username",
		"lockd endpoints=http://:hunter2@127.0.0.1:1":              "belong in --lock-username",
		"etcd endpoints=127.0.0.1:1 password=hunter2":              "needs both",
		"zookeeper endpoints=127.0.0.1:1 username=u":               "needs both",
		"redis endpoints=redis://hunter2@127.0.0.1:1":              "a user but no password",
		"redis endpoints=redis://:hunter2@127.0.0.1:1 password=p":  "--lock-password is given too",
		"redis endpoints=redis://u:hunter2@127.0.0.1:1 username=v": "--lock-username is given too",

		"redis endpoints=redis://:hunter2@127.0.0.1:1 tls-ca=" + ca: "is plain text",
		"etcd endpoints=http://127.0.0.1:1 tls-ca=" + ca:            "is plain text",
		"lockd endpoints=http://127.0.0.1:1 tls-ca=" + ca:           "is plain text",
		"redis endpoints=127.0.0.1:1 tls-ca=absent.pem":             "absent.pem",
		"etcd endpoints=127.0.0.1:1 tls-cert=cert.pem":              "only half",
	} {
		var c backend.Config
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		c.AddFlags(flags, time.Second, "none")
		err := flags.Parse(strings.Fields("--lock-backend=" + strings.ReplaceAll(settings, " ", " --lock-")))
		if err == nil {
			_, err = backend.Open(c)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestOnlyOneNamespaceExcludesItself(t *testing.T) {
	dir := t.TempDir()
	try := func(namespace string) error {
		locker, err := backend.Open(backend.Config{Backend: "file", Dir: dir, Namespace: namespace, TTL: time.Minute})
		must.OK(t, err)
		t.Cleanup(func() { locker.Close() })
		_, err = locker.TryAcquire(t.Context(), "name")
		return err
	}
	must.OK(t, errors.Join(try("shop"), try("staging")))
	must.Is(t, try("shop"), lock.ErrHeld)
}

func newCerts(t *testing.T) cluster.Certs {
	t.Helper()
	certs, err := cluster.ForTest(t).NewCerts()
	must.OK(t, err)
	return certs
}
