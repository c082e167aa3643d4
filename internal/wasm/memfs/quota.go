package memfs

import (
	"io"
	"maps"
	"slices"
	"time"
)

// A Quota bounds what the guest writes. Bytes are logical sizes, so a hole counts.
type Quota struct {
	Bytes int64
	Nodes int
}

func (f *FS) announce(growth int64) {
	if f.BeforeGrowing != nil && growth > 0 {
		f.BeforeGrowing(growth)
	}
}

// adopt gives an input a private copy of its first keep bytes, and counts it against the quota.
func (f *FS) adopt(n *Node, keep int64) error {
	if n.own {
		return nil
	}
	if keep > f.free.Bytes || f.free.Nodes <= 0 {
		return ErrNoSpace
	}
	f.announce(keep)
	data := make([]byte, keep)
	if _, err := io.ReadFull(io.NewSectionReader(n.source, 0, keep), data); err != nil {
		return err
	}

	f.free.Bytes -= keep
	f.free.Nodes--
	n.own = true
	n.source = nil
	n.data = data
	n.size = keep
	return nil
}

// adoptAll copies every input at or beneath top, or none if they do not all fit.
func (f *FS) adoptAll(top *Node) error {
	var inputs []*Node
	var bytes int64
	pending := []*Node{top}
	for len(pending) > 0 {
		n := pending[0]
		pending = slices.AppendSeq(pending[1:], maps.Values(n.children))
		if n.kind == Regular && !n.own {
			inputs = append(inputs, n)
			bytes += n.size
		}
	}
	if bytes > f.free.Bytes || len(inputs) > f.free.Nodes {
		return ErrNoSpace
	}

	for _, input := range inputs {
		if err := f.adopt(input, input.size); err != nil {
			return err
		}
	}
	return nil
}

func (f *FS) resize(n *Node, size int64) error {
	if size-int64(len(n.data)) > f.free.Bytes {
		return ErrNoSpace
	}
	if err := f.adopt(n, min(size, n.size)); err != nil {
		return err
	}

	f.announce(size - n.size)
	f.free.Bytes -= size - n.size
	switch {
	case size >= n.size:
		n.data = append(n.data, make([]byte, size-n.size)...)
	case size < int64(cap(n.data)/2):
		// The old array must be freed, or the quota would not bound the host's memory.
		n.data = slices.Clone(n.data[:size])
	default:
		n.data = n.data[:size]
	}
	n.size = size
	n.modified = time.Now()
	return nil
}

// release gives a node's quota back once nothing can reach it.
func (f *FS) release(n *Node) {
	if !n.own || !n.removed || n.opened > 0 {
		return
	}
	f.free.Nodes++
	f.free.Bytes += int64(len(n.data))
	n.own = false
	n.data = nil
}
