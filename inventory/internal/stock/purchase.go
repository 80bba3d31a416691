package stock

// IsPurchase reports whether a request only asks for units of goods, and names no record.
func (r Request) IsPurchase() bool {
	switch c := r.Command.(type) {
	case PlaceOrder:
		return c.Replaces == "" && c.ClaimID == ""
	case ClaimCoupon:
		return true
	}
	return false
}

// Exhausted returns those of a refused purchase's goods that had no unit for anyone.
func (r *Refusal) Exhausted(purchase Request) (goods []Resource) {
	forAll := func(c Code) bool { return c == SoldOut || c == NotStarted || c == Ended || c == NotPublished }
	if r.Lines == nil && forAll(r.Code) {
		return purchase.Resources
	}
	for _, line := range r.Lines {
		if forAll(line.Code) && line.Available == 0 {
			goods = append(goods, KindProduct.Resource(line.ProductID))
		}
	}
	return goods
}

// Made reports whether an outcome is the order or the claim of this very request, and not that of
// another under the same key. Each is given an id of its own.
func (r Request) Made(o Outcome) bool {
	switch c := r.Command.(type) {
	case PlaceOrder:
		return o.Order != nil && o.Order.ID == c.ID
	case ClaimCoupon:
		return o.Claim != nil && o.Claim.ID == c.ID
	}
	return false
}
