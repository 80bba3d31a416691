package httpapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/tests/must"
)

type parcel struct {
	Size  string   `json:"size" enum:"small,large"`
	Inner []parcel `json:"inner,omitempty"`
}

type receipt struct {
	Parcel parcel `json:"parcel"`
}

func TestASchemaOfBothIsOpenInAnswersAndStrictInRequests(t *testing.T) {
	api := New(NewFront("test", slog.New(slog.DiscardHandler)), "")
	huma.Get(api, "/v1/receipt", func(context.Context, *struct{}) (*Body[receipt], error) { return new(Body[receipt]), nil })
	huma.Post(api, "/v1/parcels", func(_ context.Context, in *Body[parcel]) (*Body[parcel], error) { return in, nil })
	send := func(method, path, body string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		api.Adapter().ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
		return answer
	}

	type schema struct {
		AdditionalProperties bool
		Properties           map[string]schema
		Enum                 []string
		Known                []string `json:"x-extensible-enum"`
	}
	var doc struct {
		Components struct {
			Schemas struct{ Parcel, Receipt schema }
		}
	}
	must.OK(t, json.Unmarshal(send(http.MethodGet, "/openapi.json", "").Body.Bytes(), &doc))
	sent, answer := doc.Components.Schemas.Parcel, doc.Components.Schemas.Receipt
	if sent.AdditionalProperties || len(sent.Properties["size"].Enum) != 2 {
		t.Errorf("the request is %+v, want it closed", sent)
	}
	got := answer.Properties["parcel"]
	if size := got.Properties["size"]; !answer.AdditionalProperties || !got.AdditionalProperties || size.Enum != nil || len(size.Known) != 2 {
		t.Errorf("the answer is %+v, want it open, with its known values", answer)
	}

	for body, want := range map[string]int{
		`{"size": "small"}`:           http.StatusOK,
		`{"size": "huge"}`:            http.StatusUnprocessableEntity,
		`{"size": "small", "new": 1}`: http.StatusUnprocessableEntity,
	} {
		if got := send(http.MethodPost, "/v1/parcels", body); got.Code != want {
			t.Errorf("%s got %d %s, want %d", body, got.Code, got.Body, want)
		}
	}
}
