package once_test

import (
	"context"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

// slowRecords take so long to write that the lease ends meanwhile.
type slowRecords struct{ locks lock.Driver }

func (slowRecords) Last(context.Context, string) (once.Run, error) { return once.Run{}, nil }

func (r slowRecords) Begin(ctx context.Context, name, _ string, _ time.Duration) error {
	return r.locks.ForceRelease(ctx, name)
}

func TestRunDoesNotBeginIfItsLeaseEndedBeforeItWasRecorded(t *testing.T) {
	locks := must.CloseLater(t, memlock.New())
	_, err := once.Acquire(t.Context(), locks, slowRecords{locks}, lock.Request{Names: []string{"job"}, TTL: time.Minute, OncePer: time.Hour})
	must.Is(t, err, lock.ErrLost)
}
