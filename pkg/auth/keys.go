// Package auth checks the API keys that callers send as bearer credentials.
//
// A key is written as a line of words: its caller's name, its secret, and what it
// grants, as in "webshop 9f2c41d07be85a63 checkout". Keys with one name are one
// caller, which is how a secret is rotated.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	admin           = "admin" // grants everything, in any service
	minSecretLength = 16
)

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// A Caller is whoever sent a key.
type Caller struct {
	Name   string   `json:"name"`
	Admin  bool     `json:"admin"`
	Grants []string `json:"grants,omitempty"` // as the service's [Grammar] returned them
}

// A Grammar reads one of a service's own grants. Its errors must not quote the word,
// which may be a misplaced secret.
type Grammar func(word string) (grant string, err error)

// Keys are the keys that a service accepts. With none, everyone is a nameless admin.
type Keys []key

type key struct {
	digest [sha256.Size]byte // of one length, so that comparing them takes one time
	caller Caller
}

// With returns the keys and those in a text, which has commas or line breaks between
// them. A line that begins with # is a comment. Errors never quote the text.
func (keys Keys) With(text string, grammar Grammar) (Keys, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("save it in the UTF-8 encoding")
	}
	before := len(keys)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			words := strings.Fields(entry)
			if len(words) == 0 {
				continue
			}
			k, err := parseKey(words, grammar)
			if err == nil && slices.ContainsFunc(keys, func(other key) bool { return other.digest == k.digest }) {
				err = errors.New("has the secret of an earlier key")
			}
			if err != nil {
				return nil, fmt.Errorf("key number %d: %w", len(keys)-before+1, err)
			}
			keys = append(keys, k)
		}
	}
	if len(keys) == before {
		return nil, errors.New("there is no key in it")
	}
	return keys, nil
}

func parseKey(words []string, grammar Grammar) (key, error) {
	switch {
	case len(words) < 3:
		return key{}, errors.New("is not of the form NAME SECRET GRANT…, with spaces between")
	case !validName.MatchString(words[0]):
		return key{}, errors.New("its name is not 1 to 64 letters, digits, dots, dashes and underscores")
	case len(words[1]) < minSecretLength:
		return key{}, fmt.Errorf("its secret, the second word, is shorter than %d characters", minSecretLength)
	}
	k := key{digest: sha256.Sum256([]byte(words[1])), caller: Caller{Name: words[0]}}
	for i, word := range words[2:] {
		if strings.EqualFold(word, admin) {
			k.caller.Admin = true
			continue
		}
		grant, err := grammar(word)
		if err != nil {
			return key{}, fmt.Errorf("word %d %w", i+3, err)
		}
		k.caller.Grants = append(k.caller.Grants, grant)
	}
	return k, nil
}

// identify compares with every key, so its time says nothing of the secrets.
func (keys Keys) identify(authorization string) (Caller, bool) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	digest, found := sha256.Sum256([]byte(strings.TrimSpace(secret))), -1
	for i, k := range keys {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], k.digest[:]), i, found)
	}
	if found < 0 || !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, false
	}
	return keys[found].caller, true
}
