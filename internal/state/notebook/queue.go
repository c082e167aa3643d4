package notebook

import (
	"context"
	"sync"
)

// queues has a queue for each notebook, so that the steps of one process take its lease in order, and do not poll.
type queues struct {
	mutex sync.Mutex
	last  map[string]chan struct{} // closed when the last in a queue has left it
}

// join waits for those who joined earlier, and returns the function for leaving. It calls beforeWaiting if it waits.
func (q *queues) join(ctx context.Context, key string, beforeWaiting func()) (func(), error) {
	done := make(chan struct{})
	ahead := q.append(key, done)
	leave := func() { q.remove(key, done) }
	if ahead == nil {
		return leave, nil
	}

	beforeWaiting()
	select {
	case <-ahead:
		return leave, nil
	case <-ctx.Done():
		// Whoever is behind must still wait for those ahead.
		go func() {
			<-ahead
			leave()
		}()
		return nil, ctx.Err()
	}
}

func (q *queues) append(key string, done chan struct{}) (ahead chan struct{}) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.last == nil {
		q.last = map[string]chan struct{}{}
	}
	ahead = q.last[key]
	q.last[key] = done
	return ahead
}

func (q *queues) remove(key string, done chan struct{}) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	close(done)
	if q.last[key] == done {
		delete(q.last, key)
	}
}
