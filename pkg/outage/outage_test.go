package outage

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/tests/must"
)

func TestTwoFailuresInARowAreAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := make(chan error)
		hang := errors.New("no answer")
		w := Start(httpapi.NewFront("test", slog.New(slog.DiscardHandler)), "database", func(ctx context.Context) error {
			err, ok := <-results
			if !ok || errors.Is(err, hang) {
				<-ctx.Done()
			}
			return err
		})
		defer w.Stop()
		defer close(results)

		refused, first := errors.New("refused"), w.Up()
		for i, step := range []struct {
			result error
			down   bool
		}{{refused, false}, {nil, false}, {hang, false}, {refused, true}, {refused, true}, {nil, false}, {refused, false}} {
			results <- step.result
			synctest.Wait()
			if cause := context.Cause(w.Up()); errors.Is(cause, ErrDown) != step.down {
				t.Fatalf("after ping %d the cause is %v, want down to be %v", i, cause, step.down)
			}
		}
		must.Is(t, context.Cause(first), refused)
	})
}
