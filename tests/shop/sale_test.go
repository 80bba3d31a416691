package shop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheBooksShowEachKindOfFault(t *testing.T) {
	t.Parallel()
	order := func(id string, quantity int) string {
		return fmt.Sprintf(`{"id":%q,"status":"confirmed","reference":"key","items":[{"product_id":"p","quantity":%d}]}`, id, quantity)
	}
	const sold, clean = `{"stock":0,"sold":2}`, `{"ok":true}`
	for _, tc := range []struct {
		name                   string
		units                  int
		orders, product, audit string
		want                   string
	}{
		{"none", 2, order("1", 2), sold, clean, "<nil>"},
		{"oversold", 1, order("1", 2), sold, clean, "oversold: buyers were promised 2 of 1"},
		{"lost order", 2, "", sold, clean, "1 confirmed orders are lost"},
		{"altered order", 2, order("1", 1), sold, clean, "1 confirmed orders are lost"},
		{"doubled order", 2, order("1", 2) + "," + order("2", 2), sold, clean, "1 stored orders were given to no buyer"},
		{"lost update", 2, order("1", 2), `{"stock":2}`, clean, "the product is {Stock:2"},
		{"failed audit", 2, order("1", 2), sold, `{"ok":false}`, "the audit found"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			bodies := map[string]string{"/v1/orders": `{"orders":[` + tc.orders + `]}`, "/v1/products/p": tc.product, "/v1/audit": tc.audit}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, bodies[r.URL.Path]) }))
			defer server.Close()
			var given Order
			must.OK(t, json.Unmarshal([]byte(order("1", 2)), &given))
			sale := Sale{Client: NewClient(server.Listener.Addr().String()), confirmed: map[string]Order{"key": given}}
			books, err := sale.Books(t.Context(), "p")
			must.OK(t, err)
			must.Contain(t, "the check", fmt.Sprint(books.Check(tc.units)), tc.want)
		})
	}
}
