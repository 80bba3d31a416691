package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const replacement = "\ufffd"

// decode returns text as UTF-8, and the name of the encoding that it was in. Bytes that
// are not in that encoding come out as invalid UTF-8, for the caller to find their line.
func decode(r *bufio.Reader, label string) (text io.Reader, name string, _ error) {
	name = cmp.Or(label, "utf-8")
	head, _ := r.Peek(3) // an error comes again with the next read
	if _, marked, certain := charset.DetermineEncoding(head, ""); certain {
		name = marked // by a byte-order mark
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, "", fmt.Errorf("--encoding %q is not known: try utf-8, utf-16, windows-1252, gbk, big5, shift_jis or euc-kr", label)
	}
	if encoding == unicode.UTF8 {
		return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), name, nil
	}
	written, _ := encoding.NewEncoder().Bytes([]byte(replacement)) // none, in most encodings
	return transform.NewReader(r, strictDecoder{unicode.BOMOverride(encoding.NewDecoder()), written}), name, nil
}

// A decoder puts U+FFFD for what it cannot read, but a file may hold that character too.
// A strictDecoder spoils its output where that has more of them than the input had.
type strictDecoder struct {
	transform.Transformer
	written []byte // U+FFFD in the input's encoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if len(d.written) == 0 || bytes.Count(dst[:nDst], []byte(replacement)) > bytes.Count(src[:nSrc], d.written) {
		nDst = copy(dst, bytes.ReplaceAll(dst[:nDst], []byte(replacement), []byte{0xff}))
	}
	return nDst, nSrc, err
}
