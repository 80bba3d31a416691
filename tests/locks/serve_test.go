package locks

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func TestEmbeddedStoreKeepsLeasesAndFencesAcrossAKill(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	before := s.want(201, acquire, `{"names":["a"],"ttl_ms":600000}`)
	must.OK(t, s.Restart(t.Context()))
	s.want(409, acquire, `{"names":["a"]}`, "lock_held")
	s.want(204, release(before), "")
	if after := s.want(201, acquire, `{"names":["a"]}`); after.Fence <= before.Fence || after.TTL != 10_000 {
		t.Errorf("after fence %d came %s", before.Fence, after.text)
	}

	prepare(t, s.Dir, "serve", "--listen", "127.0.0.1:0").start().wantExit(1, "in use by another process")
	if status, err := s.Stop(t.Context()); status != 0 || err != nil {
		t.Errorf("SIGTERM: status %d, %v", status, err)
	}
	must.Omit(t, "the log", must.Get(s.Log()), before.ID)
}

func TestLeaseLastsOnlyAsLongAsItsClientRenewsIt(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	sent := time.Now()
	first := s.want(201, acquire, `{"names":["a"],"ttl_ms":1500,"owner":"ann"}`, `"ttl_ms":2000`)
	s.want(409, acquire, `{"names":["b","a"]}`, `"code":"lock_held"`, `"owner":"ann"`, `"names":["a"]`)

	queued := time.Now()
	next := s.want(201, acquire, `{"names":["a"],"wait_ms":60000}`)
	if promised := time.Duration(first.Waited+first.TTL) * time.Millisecond; time.Since(sent) < promised {
		t.Errorf("a lease promised for %v was gone after %v", promised, time.Since(sent))
	}
	if waited := time.Duration(next.Waited) * time.Millisecond; waited < 0 || waited > time.Since(queued) {
		t.Errorf("waited_ms is %d after %v", next.Waited, time.Since(queued))
	}
	s.want(410, renew(first), "", "lease_lost")
	s.want(410, release(first), "", "lease_lost")
	s.want(200, renew(next), "", `{"ttl_ms":10000}`)
}

func TestSharedLocksAndSemaphores(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m")[0]
	const reader, permit = `{"names":["book"],"mode":"shared"}`, `{"names":["pool"],"permits":2}`
	readers := []answer{s.want(201, acquire, reader), s.want(201, acquire, reader)}
	writer := s.queue(t.Context(), `{"names":["book"],"wait_ms":60000,"owner":"writer"}`)
	s.awaitLine("book", 2, 1)
	s.want(409, acquire, reader, "lock_held")
	for _, r := range readers {
		s.want(204, release(r), "")
	}
	if a := <-writer; a.Status != 201 || a.Fence <= readers[1].Fence {
		t.Errorf("the writer got %+v", a)
	}

	s.want(201, acquire, permit)
	s.want(201, acquire, permit)
	s.want(409, acquire, permit, "lock_held")
	s.want(409, acquire, `{"names":["pool"],"permits":3}`, "permits_mismatch")
	s.want(200, "POST /v1/locks/force-release", `{"name":"pool"}`)
	s.want(201, acquire, `{"names":["pool"],"permits":3}`)
}

func TestListingPagesAndShowsNoLeaseID(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m")[0]
	s.want(200, "GET /v1/locks", "", `{"locks":[]}`)
	lease := s.want(201, acquire, `{"names":["job/c","job/a","job/b","other"]}`)
	first := s.want(200, "GET /v1/locks?prefix=job/&limit=2", "", "job/a", "job/b", `"owner":"127.0.0.1:`, `"waiters":[]`)
	last := s.want(200, "GET /v1/locks?prefix=job/&limit=2&cursor="+first.NextCursor, "", "job/c")
	if len(first.Locks) != 2 || len(last.Locks) != 1 || last.NextCursor != "" || strings.Contains(first.text, lease.ID) {
		t.Errorf("got pages\n%s%s", first.text, last.text)
	}
}

func TestWaitersAreBoundedAndSentOnAtShutdown(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m", "--max-waiters", "1")[0]
	const wait = `{"names":["a"],"wait_ms":600000}`
	s.want(201, acquire, wait)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	waiter := s.queue(ctx, wait)
	s.awaitLine("a", 1, 1)
	s.want(503, acquire, wait, `"code":"busy"`)
	s.want(201, acquire, `{"names":["b"]}`)

	status, err := s.Stop(t.Context())
	if a := <-waiter; a.Status != 503 || status != 0 || err != nil {
		t.Errorf("the waiter got %+v, and the server ended with %d, %v", a, status, err)
	}
}

func TestBadRequestsNameTheCause(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m")[0]
	held := s.want(201, acquire, `{"names":["held"]}`)
	for body, cause := range map[string]string{
		`{}`:                                                    "names",
		`{"names":[]}`:                                          "body.names",
		`{"names":[""]}`:                                        "body.names[0]",
		`{"names":["a"," b"]}`:                                  "body.names[1]",
		`{"names":["a"],"owner":"\u001b[2J"}`:                   "body.owner",
		`{"names":["a"],"ttl_ms":0}`:                            "body.ttl_ms",
		`{"names":["a"],"ttl_ms":-1}`:                           "body.ttl_ms",
		`{"names":["a"],"ttl_ms":9007199254740991}`:             "3600000",
		`{"names":["a"],"wait_ms":-1}`:                          "body.wait_ms",
		`{"names":["a"],"mode":"read"}`:                         "body.mode",
		`{"names":["a"],"permits":0}`:                           "body.permits",
		`{"names":["a","b"],"permits":2}`:                       "one name",
		`{"names":["a"],"mode":"shared","permits":2}`:           "shared",
		`{"names":["a"],"once_per_ms":999}`:                     "body.once_per_ms",
		`{"names":["a","b"],"once_per_ms":1000}`:                "one name",
		`{"names":["a"],"ttl":5}`:                               "body.ttl",
		fmt.Sprintf(`{"names":[%q]}`, strings.Repeat("x", 257)): "256",
		`{"names":[` + strings.Repeat(`"a",`, 1000) + `"a"]}`:   "1000",
	} {
		s.want(422, acquire, body, `"code":"invalid"`, cause)
	}
	s.want(400, acquire, `{"names":`, "malformed")
	s.want(422, "GET /v1/lock", "", "query.name")
	s.want(422, "GET /v1/lock?name=a&after=x&wait_ms=-1", "", "query.wait_ms")
	s.want(422, "POST /v1/locks/force-release", `{"name":""}`, "body.name")
	for _, id := range []string{"x", "a/b", held.ID + "A", strings.Repeat("A", 5000), fmt.Sprint(held.Fence)} {
		s.want(410, renew(answer{ID: id}), "", "lease_lost")
		s.want(410, release(answer{ID: id}), "", "lease_lost")
	}
	if locks := s.want(200, "GET /v1/locks", "").Locks; len(locks) != 1 {
		t.Errorf("got locks %v, want only the one that was held", locks)
	}
}

func TestCommandsSendTheirKey(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef"
	s := startLockd(t, 1, "--api-keys", "cron an-older-key-still-in-use prefix=, cron "+key+" prefix=")[0]
	s.command(t, "ls", "--lock-password", key).start().wantExit(0)
	s.command(t, "ls", "--lock-password", key+"x").start().wantExit(1, "API key")
	s.command(t, "release", "a", "--lock-password", key).start().wantExit(1, "does not allow force-release")
}

func TestBadSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	for flags, cause := range map[string]string{
		"--lock-backend zookeeper --lock-endpoints 127.0.0.1:1":          "cannot be served",
		"--lock-backend lockd --lock-endpoints 127.0.0.1:1":              "needs a store",
		"--lock-endpoints 127.0.0.1:1":                                   "needs --lock-backend",
		"--lock-backend mariadb":                                         "use mysql",
		"--lock-backend mysql --lock-dsn mysql://a:b@tcp(127.0.0.1:1)/c": "not of the form",
		"--lock-password secret":                                         "needs --lock-backend",
		"--lock-dsn root@tcp(127.0.0.1:1)/locks":                         "needs --lock-backend mysql",
		"--api-keys short":                                               "--api-keys",
		"--tls-cert cert.pem":                                            "cert.pem",
		"--tls-client-ca " + os.DevNull:                                  "no PEM certificate",
		"--fence-above -1":                                               "--fence-above",
		"--fence-above 9007199254740991":                                 "9000000000000000",
		"--fence-above 7 --lock-backend file":                            "only for the embedded etcd",
		"--lock-ttl 25h":                                                 "--lock-ttl",
	} {
		prepare(t, t.TempDir(), strings.Fields("serve --listen 127.0.0.1:0 "+flags)...).start().wantExit(1, cause)
	}
}
