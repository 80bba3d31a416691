package lock

import (
	"context"
	"errors"
	"fmt"
)

// A Description is a lease as anyone may see it.
type Description struct {
	Names []string
	Holder
}

// A Describer is a [Driver] that can tell what a lease is from its id alone, whichever
// process acquired it.
type Describer interface {
	// Describe returns [ErrLost] for a lease that has ended or never was.
	Describe(ctx context.Context, id LeaseID) (Description, error)
}

// Describe calls a driver that is a [Describer], and for any other returns
// [errors.ErrUnsupported].
func Describe(ctx context.Context, d Driver, id LeaseID) (Description, error) {
	if describer, ok := d.(Describer); ok {
		return describer.Describe(ctx, id)
	}
	return Description{}, fmt.Errorf("%w: this store cannot describe a lease", errors.ErrUnsupported)
}

// Describe tells what a lease from [Locker.Grant] is, if the driver is a [Describer].
func (l *Locker) Describe(ctx context.Context, id LeaseID) (Description, error) {
	return Describe(ctx, l.driver, id)
}
