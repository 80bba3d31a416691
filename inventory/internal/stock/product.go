package stock

import "time"

// ProductPrefix begins the resource name of every product.
const ProductPrefix = "product/"

// ProductResource returns the resource that is the product with this id.
func ProductResource(id string) Resource { return Resource(ProductPrefix + id) }

// A Product is something sold by the unit.
type Product struct {
	ID string `json:"id"`
	Settings
	Counts
	Version   int64     `json:"version" doc:"Rises by one with each change."`
	CreatedAt time.Time `json:"created_at"`
}

// Settings are the part of a product that can be edited freely.
type Settings struct {
	Name string `json:"name"`
}

// Resource returns the resource that the product is.
func (p Product) Resource() Resource { return ProductResource(p.ID) }

// CreateProduct adds a product with its opening stock.
type CreateProduct struct {
	ID       string   `json:"id"`
	Settings Settings `json:"settings"`
	Stock    int64    `json:"stock"`
}

// Resources implements [Command].
func (c CreateProduct) Resources() []Resource { return []Resource{ProductResource(c.ID)} }

func (c CreateProduct) apply(d *draft) Outcome {
	if _, ok := d.Products[ProductResource(c.ID)]; ok {
		return refuse(AlreadyExists, "product %q already exists", c.ID)
	}
	p := Product{ID: c.ID, Settings: c.Settings, CreatedAt: d.now}
	return Outcome{Product: d.post(p, Entry{Kind: Created, Change: Counts{Stock: c.Stock}})}
}

// EditProduct changes the settings that it names.
type EditProduct struct {
	ID   string  `json:"id"`
	Name *string `json:"name,omitzero"`
}

// Resources implements [Command].
func (c EditProduct) Resources() []Resource { return []Resource{ProductResource(c.ID)} }

func (c EditProduct) apply(d *draft) Outcome {
	p, ok := d.Products[ProductResource(c.ID)]
	if !ok {
		return noProduct(c.ID)
	}
	before := p.Settings
	if c.Name != nil {
		p.Name = *c.Name
	}
	if p.Settings == before {
		return Outcome{Product: &p}
	}
	return Outcome{Product: d.post(p, Entry{Kind: Edited})}
}

// Adjust puts units into a product's stock or takes them out.
type Adjust struct {
	ID              string `json:"id"`
	Delta           int64  `json:"delta,omitzero"`
	Set             *int64 `json:"set,omitzero"` // the new stock, in place of Delta
	ExpectedVersion *int64 `json:"expected_version,omitzero"`
	Reason          string `json:"reason,omitzero"`
}

// Resources implements [Command].
func (c Adjust) Resources() []Resource { return []Resource{ProductResource(c.ID)} }

func (c Adjust) apply(d *draft) Outcome {
	p, ok := d.Products[ProductResource(c.ID)]
	if !ok {
		return noProduct(c.ID)
	}
	delta := c.Delta
	if c.Set != nil {
		delta = *c.Set - p.Stock
	}
	switch {
	case c.ExpectedVersion != nil && *c.ExpectedVersion != p.Version:
		return refuse(VersionConflict, "product %q is at version %d, not %d", p.ID, p.Version, *c.ExpectedVersion)
	case p.Stock+delta < 0:
		return refuse(InsufficientStock, "product %q has %d in stock, too few to remove %d", p.ID, p.Stock, -delta)
	case p.total()+delta > maxUnits:
		return refuse(LimitReached, "product %q cannot take more than %d units in all", p.ID, int64(maxUnits))
	case delta == 0:
		return Outcome{Product: &p}
	}
	return Outcome{Product: d.post(p, Entry{Kind: Adjusted, Change: Counts{Stock: delta}, Reason: c.Reason})}
}

func noProduct(id string) Outcome { return refuse(NotFound, "there is no product %q", id) }
