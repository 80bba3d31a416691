package preload

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy/gather"
)

const (
	// life is how long a count is used before it is loaded again. So it is the longest
	// that a count stays wrong after a crash, and only goods in demand have one.
	life = 5 * time.Second

	// patience is how long a buyer waits for a verdict before going on without one.
	patience = time.Second

	maxSteps = 8192 // that wait for Redis; more are dropped
)

// A verdict is what a buyer found. The values are those of counts.lua.
type verdict int64

const (
	unknown verdict = iota
	taken
	noneLeft
)

// A step is a call of one of the verbs of counts.lua.
type step struct {
	verb    string
	units   units
	verdict chan<- verdict // for take
}

//go:embed counts.lua
var source string

var script = redis.NewScript(source)

// counts are the stock as Redis has it. No failure of theirs reaches a caller.
type counts struct {
	Config
	steps  *gather.Pipe[step]
	seldom rate.Sometimes
}

func startCounts(config Config) *counts {
	c := &counts{Config: config, seldom: rate.Sometimes{Interval: 10 * time.Second}}
	c.steps = gather.Start(maxSteps, c.flush)
	return c
}

// take counts down all the units, or none.
func (c *counts) take(ctx context.Context, wanted units) verdict {
	found := make(chan verdict, 1)
	if !c.offer(step{"take", wanted, found}) {
		return unknown
	}
	select {
	case v := <-found:
		return v
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return unknown
}

// giveBack undoes a take.
func (c *counts) giveBack(unsold units) { c.offer(step{verb: "give", units: unsold}) }

// forget has the next buyer load the counts again.
func (c *counts) forget(resources []stock.Resource) {
	stale := units{}
	for _, r := range resources {
		stale[r] = 0
	}
	c.offer(step{verb: "forget", units: stale})
}

func (c *counts) offer(s step) bool { return c.RedisUp().Err() == nil && c.steps.Offer(s) }

// flush runs steps, and then the takes that found no count once more, after a load.
func (c *counts) flush(steps []step) {
	ctx, cancel := context.WithTimeout(c.RedisUp(), patience)
	defer cancel()
	undecided, err := c.run(ctx, steps)
	if err == nil && len(undecided) > 0 {
		var loaded units
		if loaded, err = c.read(ctx, undecided); err == nil {
			undecided, err = c.run(ctx, slices.Insert(undecided, 0, step{verb: "load", units: loaded}))
		}
	}
	for _, s := range undecided {
		s.verdict <- unknown
	}
	if err != nil {
		c.seldom.Do(func() { c.Log.Warn("selling without the counts in Redis", "error", err) })
	}
}

// run tells the takes their verdicts, and returns those that have none.
func (c *counts) run(ctx context.Context, steps []step) (undecided []step, err error) {
	var keys []string
	args := []any{life.Milliseconds()}
	for _, s := range steps {
		args = append(args, s.verb, len(s.units))
		for r, n := range s.units {
			keys, args = append(keys, c.key(r)), append(args, n)
		}
	}
	verdicts, err := script.Run(ctx, c.Redis, keys, args...).Int64Slice()
	for i, s := range steps {
		switch {
		case s.verdict == nil:
		case err != nil || verdict(verdicts[i]) == unknown:
			undecided = append(undecided, s)
		default:
			s.verdict <- verdict(verdicts[i])
		}
	}
	return undecided, err
}

func (c *counts) key(r stock.Resource) string { return c.Namespace + ":preload:" + string(r) }

// read returns the database's stock of those of the steps' goods that exist.
func (c *counts) read(ctx context.Context, steps []step) (units, error) {
	wanted, ids := units{}, map[stock.Kind][]string{}
	for _, s := range steps {
		maps.Copy(wanted, s.units)
	}
	for r := range wanted {
		kind, id := r.Split()
		ids[kind] = append(ids[kind], id)
	}
	inStock := units{}
	for kind, all := range ids {
		for some := range slices.Chunk(all, 1000) {
			for page, more := (store.Page{Limit: len(some)}), true; more; { // long names end a page early
				goods, next, err := c.Store.ListGoods(ctx, kind, store.ResourceFilter{IDs: some}, page)
				if err != nil {
					return nil, err
				}
				for _, g := range goods {
					inStock[kind.Resource(g.ID)] = g.Stock
				}
				page.Cursor, more = next, next != ""
			}
		}
	}
	return inStock, nil
}
