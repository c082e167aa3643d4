package wasm

import (
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// pageSize is that of WebAssembly, and not of the host.
const pageSize = 64 << 10

// wholePages rounds a size or an address down.
func wholePages(bytes int) int { return bytes / pageSize * pageSize }

// A memory is one guest's linear memory. All of its limit is set aside at once, so
// it never moves, and costs only the pages that the guest touches.
type memory struct {
	reserved []byte
	size     int
	limit    int
	fits     func(more int64) bool // nil, or a further check of the bytes that it is to grow by
	refused  bool                  // the guest asked for more than it may have
}

// Allocate implements [experimental.MemoryAllocator].
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements [experimental.LinearMemory].
func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(m.limit) || m.fits != nil && !m.fits(int64(size)-int64(m.size)) {
		m.refused = true
		return nil
	}
	m.size = int(size)
	return m.reserved[:size:size]
}

// Free does nothing: wazero may call it while the guest's code is on the stack.
func (m *memory) Free() {}

// reserve returns a memory of zeros. It is kept out of Go's heap, whose collector
// would pace itself by the limit and not by what the guest uses.
func reserve(limit int) (*memory, error) {
	const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
	reserved, err := unix.Mmap(-1, 0, limit, unix.PROT_READ|unix.PROT_WRITE, flags)
	return &memory{reserved: reserved, limit: limit}, err
}

func (m *memory) unmap() {
	_ = unix.Munmap(m.reserved) // It fails only for what was never mapped.
}
