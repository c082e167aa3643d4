//go:build !dist

package cpython

var embeddedSmall, embeddedData []byte
