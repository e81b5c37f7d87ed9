package sync

import "sync"

// signal wakes one goroutine. Raising it twice is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// beacon wakes every goroutine that waits for a change.
type beacon struct {
	mu   sync.Mutex
	next chan struct{}
}

// wait returns a channel that the next flash closes. Take it before looking at what may change.
func (b *beacon) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *beacon) flash() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
