package parquet

import (
	"bytes"
	"errors"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// A guardedReader bounds what the Thrift decoder spends. Left alone, that follows nested values as deep as they go.
// A few megabytes of them overflow the stack, which no recover can catch.
type guardedReader struct {
	thriftReader
	input *bytes.Reader
	spend grid.Spend
	calls int
	spent int64
}

// thriftReader is another name for the interface, which has a method of its own name.
type thriftReader = thrift.Reader

// decodeThrift reads one value, and leaves the input after it. It returns how many bytes it has charged for that.
func decodeThrift(input *bytes.Reader, value any, spend grid.Spend) (spent int64, _ error) {
	guard := &guardedReader{thriftReader: new(thrift.CompactProtocol).NewReader(input), input: input, spend: spend}
	err := thrift.NewDecoder(guard).Decode(value)
	if stop := spend(0); stop != nil {
		return 0, stop
	}
	if err != nil { // Its text has a line for each level of nesting.
		return 0, damaged("its metadata cannot be read")
	}
	return guard.spent, nil
}

// check is called wherever the decoder can go a level deeper. The decoder does not say when it comes back up, so this
// measures the stack itself.
func (g *guardedReader) check() error {
	const (
		callsPerCheck = 256
		maxFrames     = 500
	)
	g.calls++
	if g.calls%callsPerCheck != 0 {
		return nil
	}
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return errors.New("it is nested too deeply")
	}
	return g.spend(0)
}

func (g *guardedReader) ReadField() (thrift.Field, error) {
	if err := g.check(); err != nil {
		return thrift.Field{}, err
	}
	return g.thriftReader.ReadField()
}

func (g *guardedReader) ReadSet() (thrift.Set, error) {
	return thrift.Set{}, errors.New("no part of Parquet is a set")
}

func (g *guardedReader) ReadMap() (thrift.Map, error) {
	return thrift.Map{}, errors.New("no part of Parquet is a map")
}

func (g *guardedReader) ReadList() (thrift.List, error) {
	const bytesPerStruct = 256 // twice the largest that is kept, since its slice grows by doubling
	if err := g.check(); err != nil {
		return thrift.List{}, err
	}
	list, err := g.thriftReader.ReadList()
	switch {
	case err != nil:
		return list, err
	case int(list.Size) > g.input.Len() || list.Size < 0:
		return list, errors.New("a list is longer than the file")
	case list.Type != thrift.STRUCT:
		return list, nil
	}
	size := bytesPerStruct * int64(list.Size)
	g.spent += size
	return list, g.spend(size)
}
