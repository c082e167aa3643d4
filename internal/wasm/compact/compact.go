// Package compact makes the x86-64 code that wazero has compiled smaller and faster.
//
// wazero puts the code of each trap in line, behind a branch that is taken whenever the check passes. That is a
// quarter of its code, and a taken branch for every check. This package moves such code out of the way, and
// shortens what is left. Every comparison and every trap stays, so the code is confined just as it was.
//
// It works on the file in which wazero caches a module, and refuses any file or instruction that it does not know.
// wazero's own code is then used as it is.
package compact

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Version changes whenever [RewriteFile]'s output does. It belongs in cache keys.
const Version = 1

// functionAlignment is what wazero aligns functions to.
const functionAlignment = 16

// RewriteFile compacts a file of wazero's cache for x86-64. If it fails, the file is as it was.
func RewriteFile(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	content, err = rewrite(content)
	if err != nil {
		return fmt.Errorf("compact: %w", err)
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func rewrite(content []byte) ([]byte, error) {
	old, err := readCacheFile(content)
	if err != nil {
		return nil, err
	}

	out := assembler{code: make([]byte, 0, len(old.code)/2)}
	starts := make([]int, len(old.starts))
	var d decoder
	for i := range old.starts {
		f, err := d.decodeFunction(old, i)
		if err != nil {
			return nil, fmt.Errorf("function %d: %w", i, err)
		}
		f.improve()
		out.align(functionAlignment)
		starts[i] = len(out.code)
		out.addFunction(f)
	}

	for _, call := range out.calls {
		setDistance(out.code, call.end, starts[call.function])
	}
	return cacheFile{header: old.header, starts: starts, code: out.code}.encode(), nil
}

// improve makes each pass over a function.
func (f *function) improve() {
	f.skipEmptyBlocks()
	for _, b := range f.blocks {
		b.shorten()
	}
	f.copyDispatch()
	f.moveCallsAside()
}

// setDistance fills the four bytes before end with the distance from there to the target.
func setDistance(code []byte, end, target int) {
	binary.LittleEndian.PutUint32(code[end-4:], uint32(target-end))
}
