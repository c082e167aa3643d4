package table

import "sync/atomic"

// A Budget is the memory that reading may take, in bytes. It is safe for concurrent use.
type Budget struct {
	Limit int64
	used  atomic.Int64
}

// Take spends bytes, and returns [ErrMemory] if that passes the limit. It spends them even then.
func (b *Budget) Take(bytes int64) error {
	used := b.used.Add(bytes)
	if bytes > 0 && used > b.Limit {
		return ErrMemory
	}
	return nil
}

// Refund gives back bytes that were taken.
func (b *Budget) Refund(bytes int64) { b.used.Add(-bytes) }

// Used returns how much is spent.
func (b *Budget) Used() int64 { return b.used.Load() }

// remainder returns a new budget of what is left. A reader spends that on its working memory, so that its caller's
// budget is charged only for the finished table.
func (b *Budget) remainder() *Budget {
	return &Budget{Limit: b.Limit - b.Used()}
}
