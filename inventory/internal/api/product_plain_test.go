package api

import (
	"reflect"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheUsualOrderIsPlain(t *testing.T) {
	var in placeOrder
	plain := in.readPlain("key", []byte(`{"user_id": "ann", "hold_seconds": 600, "items": [{"product_id": "a", "quantity": 2}]}`))
	must.Equal(t, "it is plain", plain, true)
	must.Equal(t, "the members, each of which readPlain must check", reflect.TypeOf(in.Body).NumField(), 6)
}
