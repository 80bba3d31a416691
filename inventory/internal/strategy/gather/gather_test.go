package gather

import (
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

func TestWhatWaitedGoesTogetherAndTheRestIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches []string
		arrived := make(chan struct{})
		p := Start(3, func(batch []rune) {
			batches = append(batches, string(batch))
			<-arrived
		})
		var refused []rune
		for _, item := range "abcde" {
			if !p.Offer(item) {
				refused = append(refused, item)
			}
			synctest.Wait()
		}
		close(arrived)
		p.Close()
		if diff := cmp.Diff([]string{"a", "bcd"}, batches); diff != "" || string(refused) != "e" {
			t.Errorf("refused %q, want e; batches (-want +got):\n%s", refused, diff)
		}
	})
}
