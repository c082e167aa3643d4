//go:build !linux

package child

// dieWithParent is never reached, since only Linux has children.
func dieWithParent() {}
