//go:build !dist

package cpython

var embeddedBase, embeddedData, embeddedScience []byte
