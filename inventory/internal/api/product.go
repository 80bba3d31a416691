package api

import (
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

type products struct{}

func (products) kind() stock.Kind          { return stock.KindProduct }
func (products) shown(e stock.Entry) entry { return entry{Entry: e, OrderID: e.RecordID} }

func (s *server) addProducts() {
	addGoods[products, createProduct, editProduct, productQuery](s, "Products", func(g []stock.Goods, n httpapi.Next) productList { return productList{g, n} })
	s.addCounts()
	s.addOrders()
}

type productQuery struct {
	GoodsQuery
	Shortfall bool `query:"shortfall" doc:"If true, only those that have a shortfall."`
}

func (q productQuery) filter() store.ResourceFilter {
	by := q.GoodsQuery.filter()
	by.Short = q.Shortfall
	return by
}

type productList struct {
	Products []stock.Goods `json:"products"`
	httpapi.Next
}

type createProduct struct {
	Keyed
	Body struct {
		NewGoods
		PerUserLimit int64 `json:"per_user_limit,omitempty" minimum:"1" maximum:"1000000000000" doc:"Counts held and bought units."`
	}
}

func (in createProduct) command(*server) (stock.Command, error) {
	return in.Body.create(resourceOf[products](in.Body.ID), "", in.Body.PerUserLimit), nil
}

type editProduct struct {
	Keyed
	Subject
	Body struct {
		GoodsEdit
		PerUserLimit clearable[int64] `json:"per_user_limit,omitzero" minimum:"1" maximum:"1000000000000"`
	}
}

func (in editProduct) command(*server) (stock.Command, error) {
	return in.Body.edit(resourceOf[products](in.ID), nil, in.Body.PerUserLimit.Value), nil
}
