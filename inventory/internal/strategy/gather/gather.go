// Package gather lets many callers share a round trip. There is no timer: a batch
// is whatever arrived while the one before it was on its way.
package gather

// maxBatch keeps a script from holding Redis up for long.
const maxBatch = 512

// A Pipe hands items to one function, in batches and in order.
type Pipe[T any] struct {
	items           chan T
	closing, closed chan struct{}
}

// Start returns a pipe in which up to room items can wait. The slice that flush
// is given is used again once it returns.
func Start[T any](room int, flush func([]T)) *Pipe[T] {
	p := &Pipe[T]{items: make(chan T, room), closing: make(chan struct{}), closed: make(chan struct{})}
	go p.run(flush)
	return p
}

// Offer adds an item, and reports whether there was room. It never waits.
func (p *Pipe[T]) Offer(item T) bool {
	select {
	case p.items <- item:
		return true
	default:
		return false
	}
}

// Close flushes what was offered before it, and stops.
func (p *Pipe[T]) Close() {
	close(p.closing)
	<-p.closed
}

func (p *Pipe[T]) run(flush func([]T)) {
	defer close(p.closed)
	var batch []T
	for {
		select {
		case item := <-p.items:
			batch = append(batch[:0], item)
			for len(batch) < maxBatch && len(p.items) > 0 {
				batch = append(batch, <-p.items)
			}
			flush(batch)
			clear(batch)
		case <-p.closing:
			if len(p.items) == 0 {
				return
			}
		}
	}
}
