package httpapi

import (
	"bytes"
	"fmt"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
	"github.com/go-json-experiment/json/jsontext"
)

// maxValues bounds a body's values and names, and so its depth too. To be validated,
// each takes up to a few hundred bytes, though it can be sent in two. The most that a
// route has use for is the 8,192 that fit in a booking's details.
const maxValues = 10_000

// sift makes a body safe to decode, and decodes none of it. It returns the body without
// the members that its schema allows and nobody reads, however many those are. Past
// maxValues in the rest, or past a list's own limit, it returns a [huma.ErrorDetail].
func sift(body []byte, schemas huma.Registry, schema *huma.Schema) ([]byte, error) {
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	s := sieve{
		// To find a repeated name, the decoder would keep them all. unmarshal does that for the rest.
		in:      jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true)),
		out:     bytes.Clone(body),
		schemas: schemas,
	}
	return s.out, reword(body, s.value(schema, "body"))
}

type sieve struct {
	in      *jsontext.Decoder
	out     []byte // has spaces for what is left out, so that errors give the right offset
	schemas huma.Registry
	values  int
}

func (s *sieve) value(schema *huma.Schema, at string) error {
	if schema.Ref != "" {
		schema = s.schemas.SchemaFromRef(schema.Ref)
	}
	switch kind := s.in.PeekKind(); {
	case kind == '[' && schema.Items != nil:
		return s.items(schema, at)
	case kind == '{' && schema.Properties != nil:
		return s.members(schema, at)
	}
	return s.whole(s.count)
}

func (s *sieve) items(schema *huma.Schema, at string) error {
	err := s.count()
	for n := 0; err == nil && s.in.PeekKind() != ']'; n++ {
		if schema.MaxItems != nil && n == *schema.MaxItems {
			return &huma.ErrorDetail{Location: at, Message: fmt.Sprintf(validation.MsgExpectedMaxItems, n)}
		}
		err = s.value(schema.Items, fmt.Sprintf("%s[%d]", at, n))
	}
	if err != nil {
		return err
	}
	return s.skip()
}

func (s *sieve) members(schema *huma.Schema, at string) error {
	err := s.count()
	for kept := false; err == nil && s.in.PeekKind() != '}'; {
		start := s.in.InputOffset() // before the comma, if there is one
		var token jsontext.Token
		if token, err = s.in.ReadToken(); err != nil {
			return err
		}
		name := token.String()
		property, known := schema.Properties[name]
		if !known && schema.AdditionalProperties == true {
			err = s.whole(s.skip)
			blank(s.out[start:s.in.InputOffset()])
			continue
		}
		if !kept { // it is now the first
			blank(s.out[start:][:bytes.IndexByte(s.out[start:], '"')])
		}
		kept = true
		s.values++
		if known {
			err = s.value(property, at+"."+name)
		} else {
			err = s.whole(s.count)
		}
	}
	if err != nil {
		return err
	}
	return s.skip()
}

// whole reads one value by its tokens. Recursion would take megabytes for a deep one.
func (s *sieve) whole(read func() error) error {
	for depth := s.in.StackDepth(); ; {
		if err := read(); err != nil || s.in.StackDepth() == depth {
			return err
		}
	}
}

func (s *sieve) skip() error {
	_, err := s.in.ReadToken()
	return err
}

// count is skip for a token that will be decoded.
func (s *sieve) count() error {
	if kind := s.in.PeekKind(); kind != ']' && kind != '}' {
		if s.values++; s.values > maxValues {
			return &huma.ErrorDetail{Location: "body", Message: fmt.Sprintf("has more than %d JSON values and names", maxValues)}
		}
	}
	return s.skip()
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}
