package httpapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
)

const openAPIPath = "/openapi"

// prepare is middleware that makes the OpenAPI document say that answers may gain fields
// and values. huma closes every schema, so a client that was generated from one release
// would refuse the answers of the next.
//
// It waits until the document is asked for, because only with every route added is it
// known which schemas also validate requests.
func (d *document) prepare(c *gin.Context) {
	if strings.HasPrefix(c.FullPath(), openAPIPath) {
		d.opened.Do(d.openAnswers)
	}
}

func (d *document) openAnswers() {
	o := opener{schemas: d.schemas, strict: map[string]bool{}, seen: map[string]bool{}}
	for _, op := range d.operations {
		for _, param := range op.Parameters {
			o.keepStrict(param.Schema)
		}
		if op.RequestBody != nil {
			for _, body := range op.RequestBody.Content {
				o.keepStrict(body.Schema)
			}
		}
	}
	for _, op := range d.operations {
		for _, answer := range op.Responses {
			for _, header := range answer.Headers {
				header.Schema = o.open(header.Schema)
			}
			for _, body := range answer.Content {
				body.Schema = o.open(body.Schema)
			}
		}
	}
}

// An opener's sets hold references to named schemas.
type opener struct {
	schemas      huma.Registry
	strict, seen map[string]bool
}

func (o opener) keepStrict(s *huma.Schema) *huma.Schema {
	switch {
	case s == nil || o.strict[s.Ref]:
	case s.Ref != "":
		o.strict[s.Ref] = true
		o.keepStrict(o.schemas.SchemaFromRef(s.Ref))
	default:
		withParts(*s, o.keepStrict)
	}
	return s
}

// open returns a schema that allows more fields and values. It changes a named schema
// in place, unless requests use it too: then the answer gets a copy.
func (o opener) open(s *huma.Schema) *huma.Schema {
	switch {
	case s == nil || o.seen[s.Ref]:
		return s
	case s.Ref != "":
		o.seen[s.Ref] = true
		named := o.schemas.SchemaFromRef(s.Ref)
		opened := o.open(named)
		if o.strict[s.Ref] {
			delete(o.seen, s.Ref)
			return opened
		}
		*named = *opened
		return s
	}
	opened := withParts(*s, o.open)
	if opened.AdditionalProperties == false {
		opened.AdditionalProperties = true
	}
	if s.Enum != nil {
		opened.Enum, opened.Extensions = nil, map[string]any{"x-extensible-enum": s.Enum}
		maps.Copy(opened.Extensions, s.Extensions)
		opened.Description = strings.TrimSpace(fmt.Sprintf("%s The values so far are %q; later releases may add others.", s.Description, s.Enum))
	}
	return opened
}

// withParts returns a copy of a schema, with replace applied to each schema directly in it.
func withParts(s huma.Schema, replace func(*huma.Schema) *huma.Schema) *huma.Schema {
	s.Items, s.Properties = replace(s.Items), maps.Clone(s.Properties)
	for name, property := range s.Properties {
		s.Properties[name] = replace(property)
	}
	if values, ok := s.AdditionalProperties.(*huma.Schema); ok {
		s.AdditionalProperties = replace(values)
	}
	for _, choices := range []*[]*huma.Schema{&s.OneOf, &s.AnyOf, &s.AllOf} {
		*choices = slices.Clone(*choices)
		for i, choice := range *choices {
			(*choices)[i] = replace(choice)
		}
	}
	return &s
}
