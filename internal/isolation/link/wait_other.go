//go:build !linux

package link

import "time"

// isReady is never reached, since only Linux has children.
func isReady(int, int16, time.Duration) bool { return true }
