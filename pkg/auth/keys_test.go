package auth

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const oldSecret, newSecret = "s3cr3t-0123456789", "s3cr3t-abcdefghij"

func onlyCheckout(word string) (string, error) {
	if word != "checkout" {
		return "", errors.New("is not checkout")
	}
	return word, nil
}

func TestKeysReadAlikeHoweverTheyWereSaved(t *testing.T) {
	for _, text := range []string{
		"shop OLD checkout,shop NEW admin",
		" shop OLD checkout , shop NEW ADMIN ,",
		"\uFEFF# old, then new\r\nshop\tOLD\tcheckout\r\n\r\n  # the new one\r\nshop   NEW   admin\r\n",
	} {
		keys, err := Keys{}.With(strings.NewReplacer("OLD", oldSecret, "NEW", newSecret).Replace(text), onlyCheckout)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		for header, want := range map[string]Caller{
			"Bearer " + oldSecret:       {Name: "shop", Grants: []string{"checkout"}},
			"bearer  " + newSecret:      {Name: "shop", Admin: true},
			"Basic " + oldSecret:        {},
			"Bearer " + oldSecret + "x": {},
			"Bearer shop":               {},
			"":                          {},
		} {
			if got, known := keys.identify(header); !cmp.Equal(got, want) || known != (want.Name != "") {
				t.Errorf("%q, sent %q: got %+v, want %+v", text, header, got, want)
			}
		}
	}
}

func TestBadKeysAreExplainedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"# none yet\n":                  "no key",
		"\xff\xfes\x00":                 "UTF-8",
		"OLD":                           "NAME SECRET GRANT",
		"shop:OLD:checkout":             "NAME SECRET GRANT",
		"shop OLD":                      "NAME SECRET GRANT",
		"OLD shop checkout":             "shorter than 16",
		"sh/op OLD checkout":            "its name",
		"shop OLD checkout OLD":         "word 4 is not checkout",
		"a OLD admin\nb OLD checkout\n": "key number 2: has the secret of an earlier key",
	} {
		_, err := Keys{}.With(strings.ReplaceAll(text, "OLD", oldSecret), onlyCheckout)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
