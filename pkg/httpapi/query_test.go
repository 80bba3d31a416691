package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

func TestAParameterThatIsReadOnceMayBeGivenOnce(t *testing.T) {
	type query struct {
		Shop string   `path:"shop"`
		IDs  []string `query:"id,explode"`
		Tags []string `query:"tags"`
		Paging
	}
	api := New(NewFront("test", slog.New(slog.DiscardHandler)), "")
	huma.Get(huma.NewGroup(api), "/v1/shops/{shop}/orders", func(_ context.Context, in *query) (*Body[[]string], error) {
		return &Body[[]string]{in.IDs}, nil
	})
	for query, want := range map[string]string{
		"id=a&id=b&limit=1": `["a","b"]`,
		"limit=1&limit=2":   "query.limit: is given 2 times",
		"cursor=&cursor=a":  "query.cursor: is given 2 times",
		"tags=a&tags=b":     "query.tags: is given 2 times",
		"other=a&other=b":   "query.other: unknown query parameter",
	} {
		answer := httptest.NewRecorder()
		api.Adapter().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v1/shops/1/orders?"+query, nil))
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s got %d %s, want %s", query, answer.Code, answer.Body, want)
		}
	}
}
