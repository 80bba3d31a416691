package api_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// byHuma is a header that means nothing new, and that only huma reads.
var byHuma = []string{"Accept", "application/json;q=1"}

// The second answer under a key is a replay only if both readers made the same command.
func TestAnOrderGetsTheSameAnswerWhicheverReadsIt(t *testing.T) {
	s := newShop(t)
	const line = `{"product_id":"a","quantity":1}`
	long := strings.Repeat("é", 128)
	bodies := []string{
		``, `{}`, `[]`, `null`, `{"items":[]}`, `{"items":[{}]}`, `{"items":[null]}`, `{"items":[` + line + `]} x`, "\uFEFF" + `{"items":[` + line + `]}`,
		`{"items":[{"product_id":"a"}]}`, `{"items":[{"quantity":1}]}`, `{"items":[{"product_id":"a","quantity":1,"more":1}]}`,
		`{"Items":[` + line + `]}`, `{"items":[` + line + `],"items":[` + line + `]}`, `{"items":[` + line + `],"hold\u005fseconds":0}`,
		`{"items":[` + strings.Repeat(line+",", 99) + line + `]}`, `{"items":[` + strings.Repeat(line+",", 100) + line + `]}`,
	}
	for _, value := range []string{
		`null`, `true`, `{}`, `""`, `"a"`, `" a"`, `"."`, `"a\tb"`, `"\u0061"`, "\"\xff\"", "\"\u200b\"", `"` + long + `"`, `"` + long + `é"`,
		`-1`, `0`, `1`, `1.0`, `1.5`, `1e1`, `3600`, `3601`, `1000000000`, `1000000001`, `1000000000000`, `1000000000001`, `99999999999999999999`,
	} {
		bodies = append(bodies, `{"items":[{"product_id":`+value+`,"quantity":1}]}`, `{"items":[{"product_id":"none","quantity":`+value+`}]}`)
		for _, member := range []string{"user_id", "reference", "hold_seconds", "claim_id", "replaces", "unknown"} {
			bodies = append(bodies, fmt.Sprintf(`{"items":[%s],%q:%s}`, line, member, value))
		}
	}
	for _, body := range bodies {
		key := []string{"Idempotency-Key", rand.Text(), "X-Request-Id", "r"}
		plain, full := s.do("POST /v1/orders", body, key...), s.do("POST /v1/orders", body, append(key, byHuma...)...)
		full.Header().Del("Idempotent-Replayed")
		must.Equal(t, body, fmt.Sprint(plain.Code, plain.Header(), plain.Body), fmt.Sprint(full.Code, full.Header(), full.Body))
	}
}

func TestAPlainOrderIsReplayed(t *testing.T) {
	s := newShop(t)
	for body, status := range map[string]int{
		`{"items":[{"product_id":"a","quantity":1}]}`:  http.StatusCreated,
		`{"items":[{"product_id":"a","quantity":99}]}`: http.StatusConflict,
	} {
		key := rand.Text()
		s.do("POST /v1/orders", body, "Idempotency-Key", key).want(status).wantHeader("Idempotent-Replayed", "")
		s.do("POST /v1/orders", body, "Idempotency-Key", key).want(status).wantHeader("Idempotent-Replayed", "true")
	}
}
