package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

// A shelf is products or coupons, which share their routes.
type shelf interface {
	kind() stock.Kind

	// shown names an entry's record as an order or as a claim.
	shown(stock.Entry) entry
}

func resourceOf[S shelf](of id) stock.Resource {
	var s S
	return s.kind().Resource(string(of))
}

// addGoods adds a shelf's routes. Its bodies differ in small ways, and list makes
// the page that is named for it.
func addGoods[S shelf, Create, Edit change, Query listing, List any](s *server, tag string, list func([]stock.Goods, httpapi.Next) List) {
	var on S
	name, tags := string(on.kind()), []string{tag}
	all := "/v1/" + name + "s"
	goods := func(o stock.Outcome) *stock.Goods { return o.Goods }

	command[Create](s, huma.Operation{
		OperationID: "create-" + name, Method: http.MethodPost, Path: all, DefaultStatus: http.StatusCreated,
		Summary: "Create a " + name, Tags: tags,
	}, goods)
	command[Edit](s, huma.Operation{
		OperationID: "edit-" + name, Method: http.MethodPatch, Path: all + "/{id}",
		Summary: "Change a " + name + "'s settings, with effect at once", Tags: tags,
	}, goods)
	command[adjustment[S]](s, huma.Operation{
		OperationID: "adjust-" + name, Method: http.MethodPost, Path: all + "/{id}/adjustments", DefaultStatus: http.StatusCreated,
		Summary: "Add to, take from or set a " + name + "'s stock", Tags: tags,
	}, goods)

	browse(s, huma.Operation{OperationID: "list-" + name + "s", Path: all, Summary: "List " + name + "s by id", Tags: tags},
		func(ctx context.Context, db store.Browser, in *Query) (List, error) {
			found, next, err := db.ListGoods(ctx, on.kind(), (*in).filter(), (*in).page())
			return list(found, httpapi.Next{NextCursor: next}), err
		})
	browse(s, huma.Operation{OperationID: "get-" + name, Path: all + "/{id}", Summary: "Get a " + name, Tags: tags},
		func(ctx context.Context, db store.Browser, in *Subject) (stock.Goods, error) {
			return db.Goods(ctx, resourceOf[S](in.ID))
		})
	query(s, huma.Operation{OperationID: "get-" + name + "-ledger", Path: all + "/{id}/ledger", Summary: "List a " + name + "'s changes, oldest first", Tags: tags},
		func(ctx context.Context, in *ledgerQuery) (out entryList, err error) {
			page, err := in.page()
			if err != nil {
				return out, err
			}
			read := s.Store.Ledger
			if in.NewestFirst {
				read = s.Store.LedgerNewestFirst
			}
			entries, next, err := read(ctx, resourceOf[S](in.ID), store.LedgerFilter{Kinds: in.Kinds, Actor: in.Actor}, page)
			out.Entries, out.NextCursor = make([]entry, len(entries)), next
			for i, e := range entries {
				out.Entries[i] = on.shown(e)
			}
			return out, err
		})
}

// A listing is the query of a shelf's list.
type listing interface {
	filter() store.ResourceFilter
	page() store.Page
}

// GoodsQuery is what listing products and coupons share.
type GoodsQuery struct {
	ResourceQuery
	StockAtMost optional[int64] `query:"stock_at_most" minimum:"0" maximum:"9007199254740991" doc:"Only those with this much stock or less."`
}

func (q GoodsQuery) filter() store.ResourceFilter {
	by := q.ResourceQuery.filter()
	by.StockAtMost = q.StockAtMost.Value
	return by
}

// NewGoods is what creating a product and a coupon share.
type NewGoods struct {
	ID        id      `json:"id"`
	Name      string  `json:"name" minLength:"1" maxLength:"1000"`
	Stock     int64   `json:"stock" minimum:"0" maximum:"1000000000000"`
	Published *bool   `json:"published,omitempty" doc:"The default is true."`
	StartsAt  instant `json:"starts_at,omitzero"`
	EndsAt    instant `json:"ends_at,omitzero"`
}

func (g NewGoods) create(r stock.Resource, category id, limit int64) stock.CreateGoods {
	return stock.CreateGoods{Resource: r, Stock: g.Stock, Settings: stock.Settings{
		Name: g.Name, Category: string(category), PerUserLimit: limit,
		Published: g.Published == nil || *g.Published, StartsAt: time.Time(g.StartsAt), EndsAt: time.Time(g.EndsAt),
	}}
}

// GoodsEdit is what editing a product and a coupon share.
type GoodsEdit struct {
	Name      *string            `json:"name,omitempty" minLength:"1" maxLength:"1000"`
	Published *bool              `json:"published,omitempty"`
	StartsAt  clearable[instant] `json:"starts_at,omitzero"`
	EndsAt    clearable[instant] `json:"ends_at,omitzero"`
}

func (e GoodsEdit) edit(r stock.Resource, category *string, limit *int64) stock.EditGoods {
	return stock.EditGoods{
		Resource: r, Name: e.Name, Published: e.Published, Category: category, PerUserLimit: limit,
		StartsAt: (*time.Time)(e.StartsAt.Value), EndsAt: (*time.Time)(e.EndsAt.Value),
	}
}

type adjustmentBody struct {
	Delta           *int64 `json:"delta,omitempty" minimum:"-1000000000000" maximum:"1000000000000" doc:"Units to add or, if negative, to remove."`
	Set             *int64 `json:"set,omitempty" minimum:"0" maximum:"1000000000000" doc:"The new stock, in place of delta."`
	ExpectedVersion *int64 `json:"expected_version,omitempty" minimum:"1" doc:"Refuse at any other version. Required with set."`
	Reason          string `json:"reason,omitempty" maxLength:"1000"`
}

type adjustment[S shelf] struct {
	Keyed
	Subject
	Body adjustmentBody
}

func (in adjustment[S]) command(*server) (stock.Command, error) {
	b := in.Body
	cmd := stock.Adjust{Resource: resourceOf[S](in.ID), Set: b.Set, ExpectedVersion: b.ExpectedVersion, Reason: b.Reason}
	switch {
	case (b.Delta == nil) == (b.Set == nil):
		return nil, httpapi.Invalid("body", "give either delta or set")
	case b.Set != nil && b.ExpectedVersion == nil:
		return nil, httpapi.Invalid("body.expected_version", "is required with set, which would otherwise undo the sales made since the stock was read")
	case b.Set != nil:
	case *b.Delta == 0:
		return nil, httpapi.Invalid("body.delta", "must not be zero")
	default:
		cmd.Delta = *b.Delta
	}
	return cmd, nil
}

type ledgerQuery struct {
	Subject
	After int64             `query:"after" minimum:"0" maximum:"9007199254740991" doc:"Begin after this version, unless there is a cursor."`
	Kinds []stock.EntryKind `query:"kind,explode" maxItems:"20" enum:"created,adjusted,edited,ordered,confirmed,cancelled,expired,returned,claimed,revoked" doc:"Only entries of these kinds. A filtered page may be short or empty, and still have a next_cursor."`
	Actor string            `query:"actor" maxLength:"1000" doc:"Only entries made with the API key of this name."`

	NewestFirst bool `query:"newest_first" doc:"List backwards, from the latest change. It cannot be given with after."`
	httpapi.Paging
}

func (q ledgerQuery) page() (store.Page, error) {
	if q.NewestFirst && q.After > 0 {
		return store.Page{}, httpapi.Invalid("query.after", "cannot be given with newest_first")
	}
	if q.Cursor != "" || q.NewestFirst {
		return store.Page(q.Paging), nil
	}
	return store.AfterVersion(q.After, q.Limit)
}

type entry struct {
	stock.Entry
	OrderID string `json:"order_id,omitzero"`
	ClaimID string `json:"claim_id,omitzero"`
}

type entryList struct {
	Entries []entry `json:"entries"`
	httpapi.Next
}
