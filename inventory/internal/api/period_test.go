package api_test

import "testing"

func TestOrdersCanBeListedByTime(t *testing.T) {
	s := newShop(t)
	placed := s.do("POST /v1/orders", order("1")).want(201)
	id, at := placed.field("id"), placed.field("created_at")
	placed.want(201, `"updated_at":"`+at+`"`)

	s.do("GET /v1/orders?created_from="+at, "").want(200, id)
	s.do("GET /v1/orders?created_before="+at, "").want(200, `{"orders":[]}`)
	s.do("GET /v1/orders?created_from=1970-01-01T08:00:00%2B08:00&created_before=9999-12-31T23:59:59Z", "").want(200, id)
	s.do("GET /v1/orders?product_id=none&created_from="+at, "").want(200, `{"orders":[]}`)
	s.do("GET /v1/orders?created_from=yesterday", "").want(422, "query.created_from")
	s.do("GET /v1/orders?created_from="+at+"&created_before=2001-01-01T00:00:00Z", "").want(422, "query.created_before")
}
