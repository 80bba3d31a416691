package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	// Visitors keep arriving whether or not others are stuck. A fixed set of
	// clients would soon all be waiting on a frozen replica.
	arrivalPeriod = 10 * time.Millisecond

	// These bound the visitors that a resource has at once. Where stock runs out,
	// each one more doubles the work of checking the history.
	hotVisitors, otherVisitors = 512, 8

	plenty = 1_000_000
)

// Shop is mixed traffic on the inventory, and a reader of its feed.
type Shop struct {
	Addr     string   // of the load balancer
	Replicas []string // the addresses behind it
	DB       *sql.DB  // the inventory's database, by a link that has no faults

	// Plain leaves out duplicate sends, and all that the hot product could refuse or
	// take back. Whoever has its lock then has a sale of their own to write, as a
	// control needs: a stale write of no change can be overwritten unseen.
	// It also keeps to the commands of the release, for without holds of the hot product, too
	// few would be retaken.
	Plain bool

	Crowd    bool // waves of buyers join the visitors, and order the hot product
	Stampede bool // the crowd orders a product that keeps selling out instead

	Regulars bool // it has users whose calls go from one replica to another
	Released bool // it opens on the release, and so makes only the calls that that knows
	ByID     bool // the control: its reader follows the list of orders, and not the feed
}

// A sale is one round of a shop.
type sale struct {
	*Shop
	*Round
	prefix  string
	opened  time.Time // in UTC
	opening string    // the feed's cursor before the first of its events
	client  *shop.Client

	// The names of the resources, besides the hot one.
	scarce                              [2]string
	limited, rationed, coupon, calendar string
	voucher, lapsing, clinic            string // unless the round is basic

	resources []check.Resource
	room      map[string]*semaphore.Weighted
}

// Start implements [Workload].
func (s *Shop) Start(ctx context.Context, seed uint64) (*Round, error) {
	sale := &sale{
		Shop: s, Round: &Round{basic: s.Released || s.Plain}, prefix: freshPrefix(),
		opened: time.Now().UTC(),
		client: shop.NewClient(s.Addr),
		room:   map[string]*semaphore.Weighted{},
	}
	sale.plan()
	sale.readState = sale.readFinalState
	if err := sale.openReader(ctx); err != nil {
		return nil, fmt.Errorf("finding the end of the feed: %w", err)
	}
	if err := sale.create(ctx); err != nil {
		return nil, fmt.Errorf("stocking the shop: %w", err)
	}
	return sale.start(ctx,
		func(ctx context.Context) { sale.admit(ctx, seed) },
		func(ctx context.Context) { sale.reader.follow(ctx, sale.Round) })
}

// plan names the resources, and says what each begins with.
func (s *sale) plan() {
	add := func(kind, id string, visitors int64, res check.Resource) (name string) {
		res.Name = kind + "/" + s.prefix + id
		s.resources, s.room[res.Name] = append(s.resources, res), semaphore.NewWeighted(visitors)
		return res.Name
	}
	s.Hot = add("product", "hot", hotVisitors, check.Resource{Opening: plenty})
	s.scarce[0] = add("product", "scarce0", otherVisitors, check.Resource{Opening: 3})
	s.scarce[1] = add("product", "scarce1", otherVisitors, check.Resource{Opening: 3})
	s.limited = add("product", "limited", otherVisitors, check.Resource{Opening: plenty, Limit: 3})
	s.rationed = add("product", "rationed", regulars, check.Resource{Opening: plenty, Limit: ration})
	s.coupon = add("coupon", "coupon", otherVisitors, check.Resource{Opening: 10, Limit: 1})
	s.calendar = add("calendar", "calendar", otherVisitors, check.Resource{Opening: 6, Limit: 2, Slots: slots})
	if s.Stampede {
		s.Flash = add("product", "flash", 0, check.Resource{Opening: delivery, Stampeded: true})
	}
	if s.basic {
		return
	}
	until := s.opened.Add(redeemTime).Truncate(time.Millisecond) // as the database's clock is
	s.voucher = add("coupon", "voucher", otherVisitors, check.Resource{Opening: plenty, Limit: plenty})
	s.lapsing = add("coupon", "lapsing", otherVisitors, check.Resource{Opening: plenty, Limit: plenty, RedeemUntil: until})
	s.clinic = add("calendar", "clinic", otherVisitors, check.Resource{Opening: clinicPlaces, Slots: []string{clinicSlot}})
}

func (s *sale) create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	errs := make([]error, len(s.resources))
	for i, res := range s.resources {
		goods := inventoryclient.NewGoods{ID: idOf(res.Name), Name: res.Name, Stock: res.Opening, PerUserLimit: res.Limit, RedeemUntil: res.RedeemUntil}
		switch res.Name {
		case s.calendar, s.clinic:
			_, errs[i] = s.client.CreateCalendar(ctx, goods.ID, s.schedule(res))
		case s.coupon, s.voucher, s.lapsing:
			_, errs[i] = s.client.Coupons().Create(ctx, goods)
		default:
			_, errs[i] = s.client.Products().Create(ctx, goods)
		}
	}
	return errors.Join(errs...)
}

// admit lets visitors in until the round finishes, and waits for them to leave. Each
// has dice of its own, so what it wants does not depend on timing.
func (s *sale) admit(ctx context.Context, seed uint64) {
	var visitors sync.WaitGroup
	defer visitors.Wait()
	if s.Crowd {
		visitors.Go(func() { s.rush(ctx, seed) })
	}
	if s.Regulars {
		for n := range uint64(regulars) {
			visitors.Go(func() { s.frequent(ctx, n, rand.New(rand.NewPCG(^seed, n))) })
		}
	}
	for n := uint64(0); s.pause(ctx, arrivalPeriod); n++ {
		v := &visitor{sale: s, name: strconv.FormatUint(n, 10), dice: rand.New(rand.NewPCG(seed, n))}
		// One of two users, who move on about once a second. So limits are fought over all through a round.
		v.user = fmt.Sprintf("%suser%d", s.prefix, n/100+v.dice.Uint64N(2))
		visitors.Go(func() { v.visit(ctx) })
	}
}

func idOf(resource string) string {
	_, id, _ := strings.Cut(resource, "/")
	return id
}
