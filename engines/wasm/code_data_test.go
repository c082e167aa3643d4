//go:build data

package wasm

import "testing"

func TestDataCodeIsCompacted(t *testing.T) {
	e, err := New(t.Context(), Options{Dir: runtimeDir, Runtime: "data"})
	check(t, err)
	defer e.Close()
	checkCompacted(t, e)
}
