//go:build science

package wasm

import "testing"

func TestScienceCodeIsCompacted(t *testing.T) {
	e, err := New(t.Context(), Options{Dir: runtimeDir, Runtime: "science"})
	check(t, err)
	defer e.Close()
	checkCompacted(t, e)
}
