package httpapi

import (
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/pkg/ident"
)

// IdentSchema describes an identifier, for a type's Schema method.
func IdentSchema(maxLength int) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeString, MinLength: new(1), MaxLength: &maxLength,
		Description: `Printable and case-sensitive, with no space at either end, and not "." or "..".`,
	}
}

// CheckIdent checks what [IdentSchema] cannot, for a type's Resolve method.
func CheckIdent(text string, maxLength int, at *huma.PathBuffer) []error {
	// An empty one is optional and absent, or else the schema has refused it, as it
	// has one that is too long.
	if n := utf8.RuneCountInString(text); n == 0 || n > maxLength {
		return nil
	}
	if err := ident.Check(text, maxLength); err != nil {
		return []error{&huma.ErrorDetail{Location: at.String(), Message: err.Error()}}
	}
	return nil
}
