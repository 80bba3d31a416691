package ident_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/tests/must"
)

func TestPrintableTextIsAccepted(t *testing.T) {
	for _, s := range []string{"a", "a b", "...", "../a", "%2F+", "e\u0301", "库存库存", "𝄞𝄞𝄞𝄞"} {
		must.Equal(t, strconv.Quote(s), ident.Check(s, 4), nil)
	}
}

func TestRefusalNamesTheCause(t *testing.T) {
	for s, want := range map[string]string{
		"":        "is empty",
		"库存库存库":   "has 5 characters, and the limit is 4",
		".":       `cannot be "." or ".."`,
		"..":      `cannot be "." or ".."`,
		"\u00a0a": "begins or ends with a space",
		"a\u3000": "begins or ends with a space",
		"a\xff":   "is not valid UTF-8",
		"a\ufffd": "is not valid UTF-8",
		"a\nb":    "has the unprintable character U+000A",
		"a\x00":   "has the unprintable character U+0000",
		"\x1b[m":  "has the unprintable character U+001B",
		"a\u202e": "has the unprintable character U+202E",
	} {
		must.Equal(t, strconv.Quote(s), fmt.Sprint(ident.Check(s, 4)), want)
	}
}

func ExampleCheck() {
	fmt.Println("the id", ident.Check("red shoes ", 128))
	// Output: the id begins or ends with a space
}
