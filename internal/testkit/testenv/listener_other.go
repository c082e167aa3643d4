//go:build !linux

package testenv

import "testing"

// Outside needs a network namespace.
func Outside(t *testing.T) (host string, port int) {
	t.Skip("SKIPPED: it needs Linux")
	return "", 0
}
