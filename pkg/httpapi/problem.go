package httpapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

const (
	problemType    = "application/problem+json"
	maxFieldErrors = 20
)

// A Problem is an error answer, as RFC 9457 lays it out.
type Problem struct { //nolint:errname // The RFC names it.
	Status int          `json:"status"`
	Title  string       `json:"title"`
	Code   string       `json:"code" doc:"The stable name of the cause, for programs."`
	Detail string       `json:"detail" doc:"The cause, for people."`
	Errors []FieldError `json:"errors,omitempty"`
}

// A FieldError is one thing that is wrong with a request.
type FieldError struct {
	Location string `json:"location" example:"body.items[0].quantity"`
	Message  string `json:"message"`
}

// NewProblem returns a problem with the title that goes with its status.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: detail}
}

// Invalid is the answer to a request with one bad value.
func Invalid(location, message string) error {
	return fromHuma(http.StatusUnprocessableEntity, "", &huma.ErrorDetail{Location: location, Message: message})
}

// RetryLater is a 503 with Retry-After.
func RetryLater(code, detail string) error {
	return huma.ErrorWithHeaders(NewProblem(http.StatusServiceUnavailable, code, detail), http.Header{"Retry-After": {"1"}})
}

// Problems documents an operation whose errors are P, a type that extends [Problem].
func Problems[P any](api huma.API, description string) map[string]*huma.Response {
	schema := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[P](), true, "")
	return map[string]*huma.Response{
		"default": {Description: description, Content: map[string]*huma.MediaType{problemType: {Schema: schema}}},
	}
}

// DocumentCodes lists the values of a problem's code in the routes that are added from now on.
// They are a service's own, and those that this package gives.
func DocumentCodes(api huma.API, own ...string) {
	all := slices.Concat(own, slices.Collect(maps.Values(codes)), []string{"unavailable"})
	slices.Sort(all)
	var enum []any
	for _, code := range slices.Compact(all) {
		enum = append(enum, code)
	}
	doc := api.OpenAPI()
	doc.OnAddOperation = append(doc.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		for _, answer := range op.Responses {
			if problem := answer.Content[problemType]; problem != nil {
				doc.Components.Schemas.SchemaFromRef(problem.Schema.Ref).Properties["code"].Enum = enum
			}
		}
	})
}

func (p *Problem) Error() string { return p.Detail }

func (p *Problem) code() string { return p.Code }

// GetStatus implements [huma.StatusError].
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements [huma.ContentTypeFilter].
func (p *Problem) ContentType(string) string { return problemType }

var codes = map[int]string{
	http.StatusBadRequest:            "malformed",
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestTimeout:        "request_timeout",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusUnsupportedMediaType:  "unsupported_media_type",
	http.StatusUnprocessableEntity:   "invalid",
	http.StatusInternalServerError:   "internal",
	http.StatusServiceUnavailable:    "busy",
}

// fromHuma words the errors that are found before a handler runs. It leaves out
// the values that huma would echo, which can be a whole body.
func fromHuma(status int, detail string, errs ...error) huma.StatusError {
	p := NewProblem(status, codes[status], detail)
	var causes []string
	for _, err := range errs[:min(len(errs), maxFieldErrors)] {
		if field, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			p.Errors = append(p.Errors, FieldError{Location: field.Location, Message: field.Message})
			causes = append(causes, field.Location+": "+field.Message)
		}
	}
	if causes != nil {
		p.Detail = strings.Join(causes, "; ")
	}
	if status == http.StatusUnsupportedMediaType {
		p.Detail += "; send Content-Type: application/json"
	}
	return p
}

// plainNumbers formats a validation message with 3600000 in place of 3.6e+06.
func plainNumbers(format string, args ...any) string {
	for i, arg := range args {
		if n, ok := arg.(float64); ok {
			args[i] = strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return fmt.Sprintf(format, args...)
}
