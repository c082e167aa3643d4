package child

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// A mapping is a sealed file of columns, and the table whose values are in it.
type mapping struct {
	file  os.FileInfo
	flat  []byte
	table *table.Table
	used  bool // by the job in progress
}

// mappings are the columns that a channel's job has in use. Those of the job before are kept for a moment, since the
// next often wants the same, and mapping them again would add a fifth to a quick query.
type mappings struct {
	mutex  sync.Mutex
	all    []*mapping
	expiry *time.Timer
}

// open returns the table in a file. It lasts until endJob.
func (m *mappings) open(file *os.File) (*table.Table, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, earlier := range m.all {
		if os.SameFile(earlier.file, info) {
			earlier.used = true
			return earlier.table, nil
		}
	}

	flat, err := memfile.Map(file, unix.PROT_READ)
	if err != nil {
		return nil, err
	}
	mapped, err := table.Unflatten(flat)
	if err != nil {
		_ = unix.Munmap(flat) // It fails only for what was never mapped.
		return nil, err
	}
	m.all = append(m.all, &mapping{file: info, flat: flat, table: mapped, used: true})
	return mapped, nil
}

// endJob must come after the job's last use of any table.
func (m *mappings) endJob() {
	m.unmapUnused()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, kept := range m.all {
		kept.used = false
	}
	if m.expiry != nil {
		m.expiry.Stop()
		m.expiry = nil
	}
	if len(m.all) > 0 {
		m.expiry = time.AfterFunc(restAfter, m.unmapUnused)
	}
}

func (m *mappings) unmapUnused() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var inUse []*mapping
	for _, each := range m.all {
		if each.used {
			inUse = append(inUse, each)
			continue
		}
		_ = unix.Munmap(each.flat) // It fails only for what was never mapped.
	}
	m.all = inUse
}
