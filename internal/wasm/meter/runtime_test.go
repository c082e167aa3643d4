package meter

import (
	"fmt"
	"io/fs"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func TestTheRealRuntimeIsMetered(t *testing.T) {
	runtime, err := cpython.Base.Open(testenv.Runtime())
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	original, err := fs.ReadFile(runtime, "python.wasm")
	if err != nil {
		t.Fatal(err)
	}
	metered, _, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	left := unchecked(metered)
	if goruntime.GOARCH != "arm64" {
		delete(left, "a remainder")
	}
	if len(left) > 0 {
		t.Errorf("these go unchecked: %v", left)
	}
	forArm64, _, err := rewriteFor("arm64", original)
	if err != nil {
		t.Fatal(err)
	}
	if left := unchecked(forArm64); len(left) > 0 {
		t.Errorf("for arm64, these go unchecked: %v", left)
	}

	found := unchecked(original)
	kinds := []string{"a loop", "a call through the table", "a bulk instruction", "a cycle of calls", "a remainder"}
	for _, kind := range kinds {
		if found[kind] < 100 {
			t.Errorf("before the rewrite, %s was found only %d times", kind, found[kind])
		}
	}
	t.Log("before the rewrite:", found)
}

func TestOnlyListedInstructionsAreKnown(t *testing.T) {
	var known []string
	try := func(op ...byte) {
		// Zeros do as any immediate, and as instructions.
		body := slices.Concat(op, make([]byte, 17))
		_, _, err := Rewrite(module(body))
		if err == nil || !strings.Contains(err.Error(), "unknown instruction") {
			known = append(known, fmt.Sprintf("%x", op))
		}
	}
	for op := range 256 {
		if op != specPrefix && op != specSIMDPrefix {
			try(byte(op))
		}
	}
	for op := range 128 {
		try(specPrefix, byte(op))
	}
	for op := range 1024 {
		try(appendUnsigned([]byte{specSIMDPrefix}, op)...)
	}
	// WebAssembly 1.0, sign extension, saturating conversions, memory.copy, memory.fill and fixed-width SIMD.
	want := strings.Fields("00 01 02 03 04 05 0b 0c 0d 0e 0f 10 11 1a 1b 20 21 22 23 24")
	for op := 0x28; op <= 0xc4; op++ {
		want = append(want, fmt.Sprintf("%x", op))
	}
	want = append(want, strings.Fields("fc00 fc01 fc02 fc03 fc04 fc05 fc06 fc07 fc0a fc0b")...)
	reserved := []byte("\x9a\xa2\xa5\xa6\xaf\xb0\xb2\xb3\xb4\xbb\xc2\xc5\xc6\xcf\xd0\xd2\xd3\xd4\xe2\xee")
	for op := range 256 {
		if !slices.Contains(reserved, byte(op)) {
			want = append(want, fmt.Sprintf("%x", appendUnsigned([]byte{specSIMDPrefix}, op)))
		}
	}
	if !slices.Equal(known, want) {
		t.Errorf("want %v, got %v", want, known)
	}
}
