package config_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/config"
	"github.com/lockstock/lockstock/tests/must"
)

// load returns the settings as one line.
func load(t *testing.T, file string, args ...string) (string, error) {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	config.AddFlag(flags)
	ttl := flags.Duration("lock-ttl", time.Second, "")
	endpoints := flags.StringSlice("lock-endpoints", nil, "")
	dir := flags.String("data-dir", "data", "")
	other := pflag.NewFlagSet("import", pflag.ContinueOnError)
	other.Bool("dry-run", false, "")

	path := must.Write(t, "config.yaml", file)
	must.OK(t, flags.Parse(append(args, "--config", path)))
	err := config.Load(flags, "APP", other)
	return fmt.Sprint(*ttl, " ", *endpoints, " ", *dir), err
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	t.Setenv("APP_LOCK_TTL", "3s")
	t.Setenv("APP_LOCK_ENDPOINTS", "env:1,env:2")
	t.Setenv("APP_PORT", "tcp://10.0.0.1:80") // what Kubernetes injects for a Service
	got, err := load(t, "lock: {ttl: 2s, endpoints: [file:1]}\ndata_dir: file", "--lock-ttl=4s")
	if want := "4s [env:1 env:2] file"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	for file, want := range map[string]string{
		"":                                     "1s [] data",
		"# only a comment\n":                   "1s [] data",
		"---\n":                                "1s [] data",
		"lock:\n  # ttl: 2s\n":                 "1s [] data",
		"data_dir:\n":                          "1s [] data",
		"dry_run: true\n":                      "1s [] data",
		"data-dir: 007\n":                      "1s [] 007",
		"\ufefflock:\r\n  ttl: 2s\r\n":         "2s [] data",
		"lock.ttl: 2s\nlock_endpoints: a,b\n":  "2s [a b] data",
		"lock:\n  endpoints:\n  - a\n  - b\n":  "1s [a b] data",
		"data_dir: &d x\nlock.endpoints: *d\n": "1s [x] x",
	} {
		if got, err := load(t, file); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", file, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"lock:\n  tll: 2s\n":            "line 2: lock.tll: unknown key",
		"lock:\n  a secret: x\n":        "line 2: unknown key, with a space",
		"lok:\n":                        "line 1: lok: unknown key",
		"lock:\n  ttl: 2\n":             "line 2: lock.ttl: invalid argument",
		"lock_ttl: 1s\nlock.ttl: 2s\n":  "line 2: lock.ttl: set twice",
		"data_dir: [a, b]\n":            "data_dir: takes one value",
		"- a\n":                         "want settings of the form key: value",
		"data_dir: a\n\tlock_ttl: 2s\n": "line 2",
	} {
		_, err := load(t, file)
		must.Fail(t, strconv.Quote(file), err, want)
	}
	t.Setenv("APP_LOCK_TTL", "soon")
	_, err := load(t, "")
	must.Fail(t, "a bad variable", err, "APP_LOCK_TTL")
}
