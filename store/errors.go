package store

import "errors"

// The errors that callers tell apart with [errors.Is]. A store may wrap them to add detail.
var (
	// ErrConflict means that someone else changed a document first.
	ErrConflict = errors.New("the document has changed")

	// ErrFull means that a write found no room. The store works again once there is some.
	ErrFull = errors.New("the store's disk is full")

	// ErrAway means that a store on other machines could not be reached. The call had no effect, and may work later.
	ErrAway = errors.New("the store is unavailable")

	// ErrMidway means that such a store went away during a write, which may or may not have had its effect. Test for
	// it first: an error can be both this and [ErrAway].
	ErrMidway = errors.New("the store went away before it had confirmed a write")
)
