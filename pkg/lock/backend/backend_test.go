package backend_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

func TestBadConfigNamesItsFlagAndNoPassword(t *testing.T) {
	for want, c := range map[string]backend.Config{
		"--lock-ttl":                {Backend: "memory", Namespace: "n", TTL: time.Nanosecond},
		"--lock-namespace":          {Backend: "file", Namespace: "../n", TTL: time.Second},
		"--lock-backend consul":     {Backend: "consul", Namespace: "n", TTL: time.Second},
		"needs --lock-endpoints":    {Backend: "etcd", Endpoints: []string{" "}, Namespace: "n", TTL: time.Second},
		"takes no --lock-endpoints": {Backend: "file", Endpoints: []string{"127.0.0.1:1"}, Namespace: "n", TTL: time.Second},
		"number 1 is not host:port": {Backend: "etcd", Endpoints: []string{"redis://:hunter2@127.0.0.1:1"}, Namespace: "n", TTL: time.Second},
		"number 2 is not host:port": {Backend: "redis", Endpoints: []string{"127.0.0.1:1", ":hunter2@127.0.0.1:x"}, Namespace: "n", TTL: time.Second},
	} {
		_, err := backend.Open(c)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyOneNamespaceExcludesItself(t *testing.T) {
	dir := t.TempDir()
	try := func(namespace string) error {
		locker, err := backend.Open(backend.Config{Backend: "file", Dir: dir, Namespace: namespace, TTL: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { locker.Close() })
		_, err = locker.TryAcquire(t.Context(), "name")
		return err
	}
	if err := errors.Join(try("shop"), try("staging")); err != nil {
		t.Fatal(err)
	}
	if err := try("shop"); !errors.Is(err, lock.ErrHeld) {
		t.Errorf("got %v, want the lock held", err)
	}
}
