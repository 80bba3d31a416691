package inventoryclient_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

func Example() {
	ctx := context.Background()
	client, err := inventoryclient.New(inventoryclient.Config{URLs: []string{"http://127.0.0.1:8080"}})
	if err != nil {
		log.Fatal(err)
	}

	order, err := client.PlaceOrder(ctx, inventoryclient.NewOrder{
		Items:       []inventoryclient.Line{{ProductID: "kettle", Quantity: 1}},
		HoldSeconds: 600,
	}, inventoryclient.WithKey("basket-1"))
	switch {
	case errors.Is(err, inventoryclient.ErrSoldOut):
		fmt.Println("sold out")
	case errors.Is(err, inventoryclient.ErrOutcomeUnknown):
		fmt.Println("ask again later, under the same key")
	case err != nil:
		log.Fatal(err)
	default:
		fmt.Println("held until", order.ExpiresAt)
	}
}
