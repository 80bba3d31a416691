package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func TestBadSettingsStopTheStartAndAreNamed(t *testing.T) {
	for flags, want := range map[string]string{
		"--strategy unsafe-local":                                    "--allow-unsafe",
		"--strategy unsafe-none":                                     "--allow-unsafe",
		"--strategy unsafe-unfenced":                                 "--allow-unsafe",
		"--lock-on-unavailable wait":                                 `--lock-on-unavailable "wait"`,
		"--api-keys shop 0123456789abcdef checkout":                  "serve takes only flags",
		"--strategy fast":                                            `--strategy "fast"`,
		"--strategy pessimistic":                                     "SQLite has no row locks",
		"--strategy queue":                                           "needs --redis-url",
		"--strategy preload":                                         "needs --redis-url",
		"--strategy queue --redis-url 127.0.0.1:1":                   "--redis-url is not",
		"--strategy queue --redis-url redis://:hunter2%@127.0.0.1:1": "--redis-url is not",
		"--strategy preload --redis-url redis://127.0.0.1:1#hunter2@127.0.0.1:1":            "--redis-url is not",
		"--strategy queue --redis-url redis://127.0.0.1:1 --lock-on-unavailable optimistic": "takes no --lock-on-unavailable",
		"--lock-backend mysql":                                  "own database is SQLite",
		"--db-driver postgres":                                  `--db-driver "postgres"`,
		"--batch-max 0":                                         "--batch-max",
		"--queue-max 0":                                         "--queue-max",
		"--request-timeout 0s":                                  "--request-timeout",
		"--lock-ttl 1ms":                                        "--lock-ttl",
		"--listen 127.0.0.1":                                    "--listen",
		"--db-dsn :memory:":                                     "must be a file",
		"--db-driver sqlite --db-tls-ca ca.pem":                 "takes no --db-tls-ca",
		"--lock-endpoints 127.0.0.1:1":                          "takes no --lock-endpoints",
		"--db-dsn root@tcp(127.0.0.1:1)/shop":                   "--db-driver is sqlite",
		"--db-driver mysql --lock-backend file":                 "needs --db-dsn",
		"--db-driver mysql --db-dsn root@tcp(127.0.0.1:1)/shop": "needs --lock-backend",

		"--db-read-dsn u:hunter2@tcp(127.0.0.1:1)/shop": "takes no --db-read-dsn",
		"--db-read-max-lag 0s":                          "--db-read-max-lag",

		"--db-driver mysql --db-dsn root@tcp(127.0.0.1:1)/shop --db-read-dsn u:hunter2": "--db-read-dsn: the DSN is not",
	} {
		ctx, stop := context.WithTimeout(t.Context(), 20*time.Second) // in case it does start
		_, err := execute(ctx, t.Output(), append([]string{"serve", "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0"}, strings.Fields(flags)...)...)
		must.Fail(t, flags, err, want)
		must.Omit(t, flags, fmt.Sprint(err), "hunter2")
		stop()
	}
}
