// Package ident holds the one rule for text that identifies something: a lock's
// name, a product's id. Such text survives a URL path, a log line and a terminal.
package ident

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Check returns why s is not an identifier of at most maxLength characters. The
// error reads on from the subject of a sentence: "is empty".
func Check(s string, maxLength int) error {
	switch n := utf8.RuneCountInString(s); {
	case n == 0:
		return errors.New("is empty")
	case n > maxLength:
		return fmt.Errorf("has %d characters, and the limit is %d", n, maxLength)
	case s == "." || s == "..":
		return errors.New(`cannot be "." or ".."`)
	case s != strings.TrimSpace(s):
		return errors.New("begins or ends with a space")
	}
	for _, r := range s {
		// Decoders turn every broken sequence into U+FFFD, which would make
		// different identifiers equal.
		if r == utf8.RuneError {
			return errors.New("is not valid UTF-8")
		}
		if !unicode.IsGraphic(r) {
			return fmt.Errorf("has the unprintable character %U", r)
		}
	}
	return nil
}
