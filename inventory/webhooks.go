package main

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/lockstock/lockstock/inventory/internal/feed/webhook"
)

const maxWebhooks = 32

// webhookFlags are checked only after they are all set, because pflag quotes a value that it
// refuses, and these hold secrets.
type webhookFlags struct {
	urls, secrets []string
	list          yamlFlag
	timeout       time.Duration

	endpoints []*webhook.Endpoint // set by validate
}

func (w *webhookFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&w.urls, "webhook-url", nil, "`URL` to POST every event to")
	flags.StringArrayVar(&w.secrets, "webhook-secret", nil, "`whsec_…` that signs for --webhook-url; two during a rotation")
	flags.Var(&w.list, "webhooks", "list of endpoints, each with url, secret and optionally name and types; usually in the --config file")
	flags.DurationVar(&w.timeout, "webhook-timeout", 10*time.Second, "longest wait for an endpoint's answer")
}

func (w *webhookFlags) validate() error {
	switch {
	case w.timeout < time.Second || w.timeout > time.Minute:
		return fmt.Errorf("--webhook-timeout %v is not between 1s and 1m", w.timeout)
	case len(w.urls) > 1:
		return errors.New("--webhook-url takes one URL: list more endpoints under webhooks in the --config file")
	case len(w.urls) == 0 && len(w.secrets) > 0:
		return errors.New("--webhook-secret needs --webhook-url")
	case len(w.urls) == 1 && len(w.secrets) == 0:
		return errors.New("--webhook-url needs --webhook-secret")
	case len(w.urls) == 1:
		if err := w.add(webhook.Settings{URL: w.urls[0], Secrets: w.secrets}); err != nil {
			return fmt.Errorf("--webhook-url and --webhook-secret: %w", err)
		}
	}

	var list []map[string]yaml.Node
	if w.list.decode(&list) != nil { // whose error quotes the text
		return errors.New("webhooks is not a list of endpoints, each with the keys url, secret and optionally name and types, once")
	}
	for i, keys := range list {
		settings, err := endpointSettings(keys)
		if err == nil {
			err = w.add(settings)
		}
		if err != nil {
			return fmt.Errorf("webhooks: endpoint %d: %w", i+1, err)
		}
	}
	return nil
}

func (w *webhookFlags) add(settings webhook.Settings) error {
	endpoint, err := webhook.NewEndpoint(settings, w.timeout)
	switch {
	case err != nil:
		return err
	case len(w.endpoints) == maxWebhooks:
		return fmt.Errorf("there can be only %d", maxWebhooks)
	case slices.ContainsFunc(w.endpoints, func(e *webhook.Endpoint) bool { return e.Name() == endpoint.Name() }):
		return errors.New("an earlier one has the same name, or the same host and path: give each a name of its own")
	}
	w.endpoints = append(w.endpoints, endpoint)
	return nil
}

// plainWord matches a misspelt key, and not a secret that a stray comma has made into one.
var plainWord = regexp.MustCompile(`^[a-z_-]{1,16}$`)

func endpointSettings(keys map[string]yaml.Node) (s webhook.Settings, err error) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch value := keys[key]; {
		case key == "name":
			err = value.Decode(&s.Name)
		case key == "url":
			err = value.Decode(&s.URL)
		case key == "secret":
			s.Secrets, err = oneOrMore(value)
		case key == "types":
			s.Types, err = oneOrMore(value)
		case plainWord.MatchString(key):
			return s, fmt.Errorf("line %d: %s: unknown key", value.Line, key)
		default:
			return s, fmt.Errorf("line %d: unknown key", value.Line)
		}
		if err != nil {
			return s, fmt.Errorf("line %d: %s: is not text", keys[key].Line, key)
		}
	}
	return s, nil
}

func oneOrMore(node yaml.Node) (texts []string, err error) {
	if node.Decode(&texts) == nil {
		return texts, nil
	}
	texts = make([]string, 1)
	return texts, node.Decode(&texts[0])
}

// A yamlFlag is a part of the config file, or the same as text from a flag or the environment.
type yamlFlag struct {
	node *yaml.Node
	text string
}

func (*yamlFlag) Type() string   { return "yaml" }
func (*yamlFlag) String() string { return "" }

func (f *yamlFlag) Set(text string) error {
	f.text = text
	return nil
}

func (f *yamlFlag) UnmarshalYAML(node *yaml.Node) error {
	f.node = node
	return nil
}

func (f *yamlFlag) decode(list *[]map[string]yaml.Node) error {
	if f.node != nil {
		return f.node.Decode(list)
	}
	return yaml.Unmarshal([]byte(f.text), list)
}
