package store

import "errors"

// ErrFull is the cause of an error when a write found no room. The store works again once there is some.
var ErrFull = errors.New("the store's disk is full")
