package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/config"
	"github.com/lockstock/lockstock/tests/must"
)

// hidden is in every secret, password and token of these tests.
const hidden = "hunter22"

var webhookFixtures = strings.NewReplacer(
	"$URL", "http://shop:"+hidden+"@127.0.0.1:1/"+hidden+"?token="+hidden,
	"$SECRET", "whsec_"+strings.Repeat(hidden, 4),
)

// webhookNames returns the names of the endpoints that a config file and flags set up.
func webhookNames(t *testing.T, file, args string) (names []string, _ error) {
	t.Helper()
	var w webhookFlags
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	config.AddFlag(flags)
	w.addFlags(flags)
	path := must.Write(t, "config.yaml", webhookFixtures.Replace(file))
	must.OK(t, flags.Parse(append(strings.Fields(webhookFixtures.Replace(args)), "--config", path)))
	err := config.Load(flags, "INVENTORY")
	if err == nil {
		err = w.validate()
	}
	for _, e := range w.endpoints {
		names = append(names, e.Name())
	}
	return names, err
}

func TestWebhooksComeFromFlagsTheFileAndTheEnvironment(t *testing.T) {
	const file = `
webhook: {url: "http://127.0.0.1:1/all", secret: [$SECRET, $SECRET]}
webhooks:
  - {name: search, url: "$URL", secret: &shared $SECRET}
  - {name: mail, url: "$URL", secret: [*shared, $SECRET], types: [order.expired, booking.*]}
`
	// The made name is stored, so it must never change.
	must.Match(t, "the names", must.Get(webhookNames(t, file, "")), []string{"hook-eff632dc", "search", "mail"})

	t.Setenv("INVENTORY_WEBHOOKS", webhookFixtures.Replace(`[{"name": "other", "url": "$URL", "secret": "$SECRET", "types": "order.*"}]`))
	names, err := webhookNames(t, file, "--webhook-url http://new:password@127.0.0.1:1/all?new=token --webhook-secret $SECRET,$SECRET")
	must.OK(t, err)
	must.Match(t, "the names", names, []string{"hook-eff632dc", "other"})
}

func TestBadWebhooksAreNamedWithoutTheirSecrets(t *testing.T) {
	const good = `{url: "$URL", secret: $SECRET}`
	var many strings.Builder
	for i := range maxWebhooks + 1 {
		fmt.Fprintf(&many, "\n- {name: n%d, url: $URL, secret: $SECRET}", i)
	}
	for _, bad := range []struct{ file, args, want string }{
		{args: "--webhook-url $URL", want: "needs --webhook-secret"},
		{args: "--webhook-secret $SECRET", want: "needs --webhook-url"},
		{args: "--webhook-url $URL --webhook-url $URL", want: "takes one URL"},
		{args: "--webhook-url $SECRET --webhook-secret $URL", want: "the URL is not"},
		{args: "--webhook-url ftp://127.0.0.1:1/hunter22 --webhook-secret $SECRET", want: "the URL is not"},
		{args: "--webhook-url http://a:hunter22%@127.0.0.1:1 --webhook-secret $SECRET", want: "the URL is not"},
		{args: "--webhook-url http://hunter22#@127.0.0.1:1 --webhook-secret $SECRET", want: "the URL is not"},
		{args: "--webhook-url $URL --webhook-secret whsec_hunter22", want: "secret 1 is not"},
		{args: `--webhook-url $URL --webhook-secret $SECRET,"$SECRET`, want: "secret 2 is not"},
		{args: "--webhook-url $URL --webhook-secret $SECRET,$SECRET,$SECRET", want: "and has 3"},
		{args: "--webhook-timeout 0s", want: "--webhook-timeout"},
		{args: "--webhooks [{$SECRET", want: "not a list of endpoints"},
		{file: "webhooks: hunter22", want: "not a list of endpoints"},
		{file: "webhooks: [$SECRET]", want: "not a list of endpoints"},
		{file: "webhooks:\n- url: $URL\n  secrets: $SECRET", want: "endpoint 1: line 3: secrets: unknown key"},
		{file: `webhooks: [{url: "$URL", secret: $SECRET, $SECRET}]`, want: "line 1: unknown key"},
		{file: `webhooks: [{url: ["$URL"]}]`, want: "url: is not text"},
		{file: `webhooks: [{url: "$URL"}]`, want: "needs one secret"},
		{file: `webhooks: [{url: "$URL", secret: $SECRET, name: "$URL"}]`, want: "the name is not"},
		{file: `webhooks: [{url: "$URL", secret: $SECRET, types: [order.paid]}]`, want: `"order.paid" is not a type`},
		{file: "webhooks: [" + good + "," + good + "]", want: "endpoint 2: an earlier one has the same"},
		{file: "webhooks:" + strings.ReplaceAll(many.String(), "$URL", `"$URL"`), want: "endpoint 33: there can be only 32"},
	} {
		_, err := webhookNames(t, bad.file, bad.args)
		must.Fail(t, bad.file+bad.args, err, bad.want)
		must.Omit(t, bad.file+bad.args, fmt.Sprint(err), hidden)
	}
}
