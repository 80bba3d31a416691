package etcdlock

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// A view is a namespace's line as it stood at some revision. A view that is behind
// grants late but never early, since no ticket can join ahead of another.
type view struct {
	prefix  string
	recycle func(lease)
	line    line.Line

	mu       sync.Mutex
	entries  map[string]*entry // by key
	revision int64
	advanced chan struct{} // closed and replaced when revision changes
}

// An entry is all that a Driver remembers about a ticket, its own included, so
// nothing is left over however the ticket ends.
type entry struct {
	ticket *line.Ticket
	own    *lease
}

func newView(prefix string, recycle func(lease)) *view {
	return &view{prefix: prefix, recycle: recycle, entries: map[string]*entry{}, advanced: make(chan struct{})}
}

// follow keeps the view up to date until something fails, and calls started once
// it is watching. It uses the bare stream because the client's Watch would resume
// by itself after a break, and then hang if etcd had come back without its data.
// Here every break, like a compaction, leads to a fresh load.
func (v *view) follow(ctx context.Context, client *clientv3.Client, started func()) error {
	if err := v.load(ctx, client); err != nil {
		return err
	}
	watcher := pb.NewWatchClient(client.ActiveConnection())
	stream, err := watcher.Watch(clientv3.WithRequireLeader(ctx), grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return err
	}
	err = stream.Send(&pb.WatchRequest{RequestUnion: &pb.WatchRequest_CreateRequest{CreateRequest: &pb.WatchCreateRequest{
		Key:           []byte(v.prefix),
		RangeEnd:      []byte(clientv3.GetPrefixRangeEnd(v.prefix)),
		StartRevision: v.revision + 1, // only this goroutine changes it
	}}})
	for err == nil {
		var res *pb.WatchResponse
		switch res, err = stream.Recv(); {
		case err != nil:
		case res.Canceled:
			err = fmt.Errorf("etcd ended the watch: %q, compacted to %d", res.CancelReason, res.CompactRevision)
		case res.Created:
			started()
		default:
			err = v.apply(res.Events)
		}
	}
	return err
}

// load replaces the view with what etcd has now. Tickets that are in both stay as
// they are, so their waiters notice nothing.
func (v *view) load(ctx context.Context, client *clientv3.Client) error {
	now, err := client.Get(ctx, v.prefix, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	gone := maps.Clone(v.entries)
	for _, kv := range now.Kvs {
		delete(gone, string(kv.Key))
	}
	v.remove(slices.Collect(maps.Keys(gone))...)
	for _, kv := range now.Kvs {
		if err := v.add(kv); err != nil {
			return err
		}
	}
	v.advance(now.Header.Revision)
	return nil
}

func (v *view) apply(events []*mvccpb.Event) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, event := range events {
		if event.Type == clientv3.EventTypeDelete {
			v.remove(string(event.Kv.Key))
		} else if err := v.add(event.Kv); err != nil {
			return err
		}
		v.advance(event.Kv.ModRevision)
	}
	return nil
}

// add fails on a key that it cannot read, which might be holding any name.
func (v *view) add(kv *mvccpb.KeyValue) error {
	key := string(kv.Key)
	if v.entries[key] != nil {
		return nil
	}
	t, err := line.Decode(lock.Fence(kv.CreateRevision), string(kv.Value))
	if err != nil {
		return fmt.Errorf("key %q is %w", key, err)
	}
	v.entries[key] = &entry{ticket: t}
	v.line.Join(t)
	return nil
}

func (v *view) remove(keys ...string) {
	var tickets []*line.Ticket
	for _, key := range keys {
		if e := v.entries[key]; e != nil {
			delete(v.entries, key)
			tickets = append(tickets, e.ticket)
			if e.own != nil {
				v.recycle(*e.own)
			}
		}
	}
	v.line.Leave(tickets...)
}

func (v *view) advance(revision int64) {
	v.revision = revision
	close(v.advanced)
	v.advanced = make(chan struct{})
}

// claim waits for the ticket that was put at revision. If it succeeds, the view
// will recycle l when that ticket goes.
func (v *view) claim(ctx context.Context, key string, revision int64, l lease) (*line.Ticket, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.revision < revision {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		advanced := v.advanced
		v.mu.Unlock()
		select {
		case <-advanced:
		case <-ctx.Done():
		}
		v.mu.Lock()
	}
	e := v.entries[key]
	if e == nil {
		return nil, line.ErrGone
	}
	e.own = &l
	return e.ticket, nil
}

func (v *view) holderKeys(name string) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return line.HolderKeys(&v.line, name, v.entries, func(e *entry) *line.Ticket { return e.ticket })
}
