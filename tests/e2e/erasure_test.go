//go:build !short

package e2e

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

func TestErasureOnEveryDatabase(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { erasureLeavesNoTrace(t, &deployment{Stack: stack.ForTest(t, stack.Plan{})}) })
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		erasureLeavesNoTrace(t, &deployment{Stack: stack.ForTest(t, stack.Plan{SQL: sqlServers.Server(t, flavor), Backend: "mysql"})})
	})
}

func TestErasureThroughLockdNeedsOnlyTheDocumentedPrefixes(t *testing.T) {
	t.Parallel()
	documented := regexp.MustCompile("its key needs `([^`]+)`").FindStringSubmatch(must.Read(t, "../../docs/access.md"))
	if documented == nil {
		t.Fatal("docs/access.md does not say what the inventory's key to lockd needs")
	}
	keys := keysFile(t, "documented", documented[1], "narrower", strings.Replace(documented[1], " prefix=nothing", "", 1))
	lockd, err := cluster.ForTest(t).Lockd(t.Context(), 1, "--api-keys-file", keys)
	must.OK(t, err)
	withKey := func(name string) *stack.Stack {
		return stack.ForTest(t, stack.Plan{Backend: "lockd", Endpoints: lockd.Addrs(), Flags: []string{"--lock-password", secretOf(name)}})
	}

	erasureLeavesNoTrace(t, &deployment{Stack: withKey("documented")})

	// The control: lockd does hold the inventory to its grants.
	narrower := withKey("narrower")
	newProduct(t, narrower.Client, 1)
	expect(t, http.StatusServiceUnavailable, narrower.Replicas[0], "", "POST /v1/erasures", `{"user_id": "ann"}`)
}

// A customer's id, details and keys all have a mark that no quoting changes, beside characters that each quoting does.
type customer struct {
	t        *testing.T
	client   *shop.Client
	mark, id string // the id is JSON
	requests []shop.Request
	answers  []shop.Answer
}

func newCustomer(t *testing.T, d *deployment) *customer {
	mark := rand.Text()
	return &customer{t: t, client: d.Client, mark: mark, id: `"<é\"\\%_> ` + mark + `"`}
}

// post returns the id in the answer. $USER and $MARK in the body stand for the customer's.
func (c *customer) post(status int, path, body string, args ...any) (id string) {
	c.t.Helper()
	body = strings.NewReplacer("$USER", c.id, "$MARK", c.mark).Replace(fmt.Sprintf(body, args...))
	req := shop.Request{Method: http.MethodPost, Path: "/v1/" + path, Key: rand.Text(), Body: body}
	answer, err := c.client.Do(c.t.Context(), req)
	must.OK(c.t, err)
	var record struct{ ID string }
	must.OK(c.t, answer.Decode(status, &record))
	c.requests, c.answers = append(c.requests, req), append(c.answers, answer)
	return record.ID
}

// live leaves 4 orders, 2 claims and 2 bookings, and every sort of answer, in a product, a coupon and a calendar with one id.
func (c *customer) live(in string) {
	const order = `{"user_id": $USER, "items": [{"product_id": %q, "quantity": 1}] %s}`
	spent, redeemed := c.post(201, "coupons/"+in+"/claims", `{"user_id": $USER}`), c.post(201, "coupons/"+in+"/claims", `{"user_id": $USER}`)
	c.post(200, "claims/"+redeemed+"/redeem", `{"user_id": $USER}`)
	hold := fmt.Sprintf(`, "hold_seconds": 600, "claim_id": %q`, spent)
	c.post(200, "orders/"+c.post(201, "orders", order, in, hold)+"/cancel", `{}`)
	paid := c.post(201, "orders", order, in, hold)
	c.post(200, "orders/"+paid+"/extend", `{"hold_seconds": 900}`)
	c.post(200, "orders/"+paid+"/confirm", `{}`)
	c.post(200, "orders/"+paid+"/confirm", `{}`)
	c.post(200, "orders/"+c.post(201, "orders", order, in, "")+"/returns", `{"items": [{"product_id": %q, "quantity": 1}]}`, in)
	c.post(201, "orders", order, in, "")
	c.post(409, "orders", order, in, "") // beyond the limit

	const booking = `{"user_id": %s, "date": %q, "slot_id": "am", "unique_key": "é<\"\\%d $MARK", "details": {"name": "<$MARK>"}}`
	date := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	for i, end := range [][2]string{{"cancel", `{}`}, {"reviews", `{"stage": 1, "decision": "reject", "reviewer": "desk"}`}} {
		id := c.post(201, "calendars/"+in+"/bookings", booking, "$USER", date, i)
		c.post(409, "calendars/"+in+"/bookings", booking, `"a stranger"`, date, i)
		c.post(200, "bookings/"+id+"/"+end[0], "%s", end[1])
	}
}

// replay wants the first answers again, as edit leaves them.
func (c *customer) replay(edit func(map[string]any)) {
	for i, req := range c.requests {
		answer, err := c.client.Do(c.t.Context(), req)
		must.OK(c.t, err)
		var got, want map[string]any
		must.OK(c.t, answer.Decode(c.answers[i].Status, &got))
		must.OK(c.t, json.Unmarshal([]byte(c.answers[i].Body), &want))
		edit(want)
		must.Match(c.t, "the replay of "+req.Path, got, want)
		must.Equal(c.t, req.Path+" was replayed", answer.Replayed, true)
	}
}

func erasureLeavesNoTrace(t *testing.T, d *deployment) {
	in, admin, ann, bo := rand.Text(), newCustomer(t, d), newCustomer(t, d), newCustomer(t, d)
	admin.post(201, "products", `{"id": %q, "name": "Lamp", "stock": 20, "per_user_limit": 2}`, in)
	admin.post(201, "coupons", `{"id": %q, "name": "Tenner", "stock": 20, "per_user_limit": 2}`, in)
	admin.post(201, "calendars", `{"id": %q, "time_zone": "UTC", "review_stages": 1, "slots": [{"id": "am", "start": "09:00", "end": "12:00", "capacity": 9}]}`, in)
	ann.live(in)
	bo.live(in)
	before := dumpTables(t, d)
	for _, table := range []string{"orders", "user_orders", "claims", "bookings", "answers"} {
		must.Contain(t, table, before[table], ann.mark)
	}

	var id string
	must.OK(t, json.Unmarshal([]byte(ann.id), &id))
	erased, err := d.Client.EraseUser(t.Context(), id)
	must.OK(t, err)
	must.Equal(t, "orders, claims and bookings", fmt.Sprint(*erased), "{4 2 2}")

	ann.replay(func(first map[string]any) {
		if first["code"] == "duplicate_key" {
			first["detail"] = "a pending or approved booking already has the key (erased)"
		}
		delete(first, "unique_key")
		delete(first, "details")
		if first["items"] != nil {
			delete(first, "user_id")
		} else if first["user_id"] != nil {
			first["user_id"] = ""
		}
	})
	bo.replay(func(map[string]any) {})
	after := dumpTables(t, d)
	for table, text := range after {
		must.Omit(t, table, text, ann.mark)
		must.Equal(t, "traces of another user in "+table, strings.Count(text, bo.mark), strings.Count(before[table], bo.mark))
	}
	// Neither the erasure nor a replay has added or removed a row that names these resources.
	for _, table := range []string{"feed_events", "ledger", "orders", "claims", "bookings", "answers"} {
		must.Equal(t, "mentions in "+table, strings.Count(after[table], in), strings.Count(before[table], in))
	}
	must.Equal(t, "erasure_steps", after["erasure_steps"], "")
	wantCleanAudit(t, d)
	ann.live(in) // since the limits start again
}

// dumpTables returns the text of every table, with a line for each row.
func dumpTables(t *testing.T, d *deployment) map[string]string {
	driver, dsn, list := "mysql", d.Plan.DSN, "SHOW TABLES"
	if dsn == "" {
		driver, dsn, list = "sqlite", filepath.Join(d.Dir, "inventory.db"), "SELECT name FROM sqlite_schema WHERE type = 'table'"
	}
	db, err := sql.Open(driver, dsn)
	must.OK(t, err)
	defer db.Close()
	tables := map[string]string{}
	for table := range strings.FieldsSeq(dumpQuery(t, db, list)) {
		tables[table] = dumpQuery(t, db, "SELECT * FROM "+table)
	}
	events, _, err := shop.ReadFeed[json.RawMessage](t.Context(), d.Client, shop.FeedQuery{Limit: 1000}) // whose rows are compressed
	must.OK(t, err)
	tables["feed_events"] = fmt.Sprintf("%s", events)
	return tables
}

func dumpQuery(t *testing.T, db *sql.DB, query string) string {
	rows, err := db.QueryContext(t.Context(), query)
	must.OK(t, err)
	defer rows.Close()
	into := make([]any, len(must.Get(rows.Columns())))
	values := make([]sql.RawBytes, len(into))
	for i := range into {
		into[i] = &values[i]
	}
	var text strings.Builder
	for rows.Next() {
		must.OK(t, rows.Scan(into...))
		for _, value := range values {
			fmt.Fprintf(&text, "%s ", value)
		}
		text.WriteString("\n")
	}
	must.OK(t, rows.Err())
	return text.String()
}
