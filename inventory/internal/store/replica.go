package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/pause"
)

// replicaPatience is how long a replica has to give a connection and show its heartbeat.
const replicaPatience = 500 * time.Millisecond

// Browser is the reads that may be a little behind, and so all that a [Replica] is asked.
//
// A single order, claim or booking is not among them, since a checkout reads one straight after
// changing it. Nor is a ledger: paged backwards over two servers, it would have a gap.
type Browser interface {
	Goods(context.Context, stock.Resource) (stock.Goods, error)
	ListGoods(context.Context, stock.Kind, ResourceFilter, Page) ([]stock.Goods, string, error)
	Calendar(ctx context.Context, id string) (stock.Calendar, error)
	Calendars(context.Context, ResourceFilter, Page) ([]stock.Calendar, string, error)
	Day(ctx context.Context, calendarID string, date stock.Date) (stock.Day, error)
	Orders(context.Context, OrderFilter, Page) ([]stock.Order, string, error)
	Claims(context.Context, ClaimFilter, Page) ([]stock.Claim, string, error)
	Bookings(context.Context, BookingFilter, Page) ([]stock.Booking, string, error)
}

// A Replica is a MySQL server that follows a store's, and is only ever read.
//
// Its address may lead to several servers, as a managed reader endpoint does. So each read keeps
// to one connection, and first checks the heartbeat there. A watcher does the same in the
// background, which spares reads the wait for a server that is known to be of no use.
type Replica struct {
	primary        *Store
	readers, watch *sql.DB
	maxLag         time.Duration
	beats          heartbeats
	usable         atomic.Pointer[context.Context] // ends when the watcher passes it over

	log      *slog.Logger
	seldom   rate.Sometimes
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// OpenReplica starts to watch a replica of s, and does not wait for it to answer.
func (s *Store) OpenReplica(cfg *mysql.Config, maxLag time.Duration, log *slog.Logger) (*Replica, error) {
	cfg = cfg.Clone()
	cfg.Logger = &mysql.NopLogger{}                                    // the errors are returned too
	cfg.ReadTimeout, cfg.WriteTimeout = 10*time.Second, 10*time.Second // a pool also connects with no deadline
	mysqlconn.LimitSessions(cfg)
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	connector = sessions{connector, new(atomic.Int64)}
	ctx, stop := context.WithCancel(context.Background())
	r := &Replica{
		primary: s, readers: s.pool(connector), watch: s.pool(connector), maxLag: maxLag, beats: heartbeats{reached: time.Now()},
		log: log.With("read_replica", cfg.Addr), seldom: rate.Sometimes{Interval: time.Minute}, stop: stop,
	}
	r.watching.Go(func() { r.keepWatch(ctx) })
	return r, nil
}

// Close must come before the store's.
func (r *Replica) Close() error {
	r.stop()
	r.watching.Wait()
	return errors.Join(r.readers.Close(), r.watch.Close())
}

// Lag returns how far behind the replica may be. It grows while the replica does not answer.
func (r *Replica) Lag() time.Duration { return r.beats.lag() }

// Try runs a read on the replica, and reports whether it succeeded. If not, the caller must
// ask the primary, and has at least half of its time left for that.
func (r *Replica) Try(ctx context.Context, read func(context.Context, Browser) error) bool {
	usable := r.usable.Load()
	if usable == nil {
		return false
	}
	limit := time.Minute
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline) / 2
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(*usable, cancel)()

	conn, beat, err := r.connect(ctx, r.readers)
	if err == nil {
		defer conn.Close()
		if err = r.beats.check(beat, r.maxLag); err == nil {
			err = read(ctx, replicaView{&Store{reader: conn, dialect: r.primary.dialect}})
		}
	}
	if mysqlconn.Number(err) != 0 || errors.Is(err, context.DeadlineExceeded) {
		r.seldom.Do(func() { r.log.Warn("a read failed on the read replica, and went to the primary", "error", err) })
	}
	return err == nil
}

// connect returns a connection to a copy of the primary's database, and the last heartbeat there.
func (r *Replica) connect(ctx context.Context, pool *sql.DB) (conn *sql.Conn, beat int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	if conn, err = pool.Conn(ctx); err != nil {
		return nil, 0, err
	}
	var id string
	if err = conn.QueryRowContext(ctx, "SELECT identity.id, writes FROM identity, probe").Scan(&id, &beat); err == nil && id != r.primary.id {
		err = errors.New("it holds another inventory's database")
	}
	if err != nil {
		mysqlconn.Discard(conn) // the next may lead to a better server
		return nil, 0, err
	}
	return conn, beat, nil
}

func (r *Replica) keepWatch(ctx context.Context) {
	passOver, complaints := func() {}, &rate.Sometimes{Interval: time.Minute}
	for pause.For(ctx, min(r.maxLag/4, maxBeatInterval)) {
		switch err := r.examine(ctx); {
		case ctx.Err() != nil, errors.Is(err, errNoBeatYet):
		case err != nil:
			r.usable.Store(nil)
			passOver()
			complaints.Do(func() { r.log.Warn("the read replica is passed over", "error", err) })
		case r.usable.Load() == nil:
			usable, cancel := context.WithCancel(ctx)
			r.usable.Store(&usable)
			passOver, complaints = cancel, &rate.Sometimes{Interval: time.Minute}
			r.log.Info("the read replica is in use")
		}
	}
}

// examine returns why the replica cannot be used, if it cannot, and sends the next heartbeat.
func (r *Replica) examine(ctx context.Context) error {
	conn, has, err := r.connect(ctx, r.watch)
	if err != nil {
		return err
	}
	_ = conn.Close() // back to its pool
	late := r.beats.check(has, r.maxLag)
	switch next, err := r.beats.send(ctx, r.primary); {
	case err != nil:
		return fmt.Errorf("writing a heartbeat on the primary: %w", err)
	case has >= next:
		return errors.New("it has changes that the primary lacks")
	}
	return late
}

// A replicaView fails a list that may lack a record which was asked for by name.
type replicaView struct{ Browser }

func (v replicaView) ListGoods(ctx context.Context, kind stock.Kind, by ResourceFilter, page Page) ([]stock.Goods, string, error) {
	found, next, err := v.Browser.ListGoods(ctx, kind, by, page)
	return found, next, errors.Join(err, expect(len(distinct(by.IDs)), len(found)))
}

func (v replicaView) Calendars(ctx context.Context, by ResourceFilter, page Page) ([]stock.Calendar, string, error) {
	found, next, err := v.Browser.Calendars(ctx, by, page)
	return found, next, errors.Join(err, expect(len(distinct(by.IDs)), len(found)))
}

func (v replicaView) Orders(ctx context.Context, by OrderFilter, page Page) ([]stock.Order, string, error) {
	if by.Reference != "" { // which is how a checkout finds its own, and several can share one
		return nil, "", ErrNotFound
	}
	return v.Browser.Orders(ctx, by, page)
}

func expect(named, found int) error {
	if found < named {
		return ErrNotFound
	}
	return nil
}
