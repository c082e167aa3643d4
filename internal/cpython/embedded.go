//go:build !dist

package cpython

var embedded []byte
