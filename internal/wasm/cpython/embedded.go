//go:build !dist

package cpython

var embeddedBase, embeddedData []byte
