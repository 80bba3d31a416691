package main

import (
	"context"
	"encoding/json"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/shop"
)

// exampleStock is that of the product in the printed examples.
const exampleStock = 10

// seedGoods and seedCalendar give the console something to show.
func seedGoods(ctx context.Context, client *shop.Client) error {
	for _, goods := range []inventory.NewGoods{
		{ID: product, Name: "Limited sneakers", Stock: exampleStock},
		{ID: "backpack", Name: "Waxed canvas backpack", Stock: 240},
		{ID: "kettle", Name: "Gooseneck kettle", Stock: 1200, PerUserLimit: 2},
		{ID: "poster", Name: "Signed tour poster", Stock: 50, Published: new(false)},
		{ID: "vinyl", Name: "First pressing, on vinyl"},
	} {
		if _, err := client.Products().Create(ctx, goods); err != nil {
			return err
		}
	}
	for _, order := range []inventory.NewOrder{
		{UserID: "ada", Items: []inventory.Line{{ProductID: "backpack", Quantity: 36}, {ProductID: "kettle", Quantity: 2}}},
		{UserID: "lin", Items: []inventory.Line{{ProductID: "backpack", Quantity: 12}}, HoldSeconds: 900},
	} {
		if _, err := client.PlaceOrder(ctx, order); err != nil {
			return err
		}
	}
	_, err := client.Coupons().Create(ctx, inventory.NewGoods{ID: "welcome", Name: "10% off a first order", Stock: 500, PerUserLimit: 1})
	return err
}

func seedCalendar(ctx context.Context, client *shop.Client) error {
	const calendar = "fittings"
	_, err := client.CreateCalendar(ctx, calendar, inventory.Schedule{
		TimeZone: "UTC", LeadDays: new(1), ReviewStages: new(1),
		Slots: []inventory.Slot{
			{ID: "morning", Start: "09:00", End: "12:00", Capacity: 4},
			{ID: "afternoon", Start: "13:00", End: "17:00", Capacity: 6},
		},
	})
	if err != nil {
		return err
	}
	date := time.Now().UTC().AddDate(0, 0, 2).Format(time.DateOnly)
	for _, booking := range []inventory.NewBooking{
		{UserID: "ada", Date: date, SlotID: "morning", Details: json.RawMessage(`{"size": 38, "note": "Wide fit, please"}`)},
		{UserID: "lin", Date: date, SlotID: "afternoon", Details: json.RawMessage(`{"size": 43}`)},
	} {
		if _, err := client.Book(ctx, calendar, booking); err != nil {
			return err
		}
	}
	return nil
}
