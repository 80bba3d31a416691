//go:build !short

package locks

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkWatcher fails if a watcher on one replica ever hears of a grant or a release
// on another more than 50 ms after that was asked for.
func BenchmarkWatcher(b *testing.B) {
	for _, backend := range []string{"redis", "etcd"} {
		b.Run(backend, func(b *testing.B) {
			_, flags := startStore(b, backend)
			replicas := startLockd(b, 2, flags...)
			holder, watcher := replicas[0], replicas[1]
			holder.want(204, release(holder.want(201, acquire, `{"names":["a"]}`)), "") // which connects
			state := watcher.want(200, "GET /v1/lock?name=a", "").State

			var delays []time.Duration
			hears := func(change func()) {
				heard := make(chan answer, 1)
				go func() { heard <- watcher.send(b.Context(), "GET /v1/lock?name=a&wait_ms=10000&after="+state, "") }()
				time.Sleep(10 * time.Millisecond) // for the watch to begin
				start := time.Now()
				change()
				news := <-heard
				if delays = append(delays, time.Since(start)); news.Status != 200 || news.State == state {
					b.Fatalf("the watcher heard %+v", news)
				}
				state = news.State
			}
			for b.Loop() {
				var lease answer
				hears(func() { lease = holder.want(201, acquire, `{"names":["a"]}`) })
				hears(func() { holder.want(204, release(lease), "") })
			}
			longest := slices.Max(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(delays), "ms-median")
			b.ReportMetric(longest.Seconds()*1000, "ms-longest")
			if longest > 50*time.Millisecond {
				b.Errorf("a watcher heard of a change after %v", longest)
			}
		})
	}
}
