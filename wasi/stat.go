package wasi

import (
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const filestatSize = 64

// These flags say how to set a time. Those of the time of modification are shifted by modifiedShift.
const (
	timeGiven     = 1 << 0
	timeNow       = 1 << 1
	modifiedShift = 2
)

// lookup finds the node that the first four arguments name: dir, lookupFlags, path and size.
func (c call) lookup(dir *descriptor) (*memfs.Node, error) {
	follow := c.arg(1)&lookupFollow != 0
	return c.fs.Lookup(dir.Node, c.path(2), follow)
}

// pathStat is path_filestat_get(dir, lookupFlags, path, size, result).
func (c call) pathStat(dir *descriptor) error {
	node, err := c.lookup(dir)
	if err != nil {
		return err
	}
	c.returnStat(4, node)
	return nil
}

// fileStat is fd_filestat_get(fd, result).
func (c call) fileStat(d *descriptor) error {
	c.returnStat(1, d.Node)
	return nil
}

// returnStat describes the node where the argument i points.
func (c call) returnStat(i int, node *memfs.Node) {
	const device = 1
	info := node.Info()
	kind := uint64(fileTypes[info.Kind])
	accessed := uint64(c.timestamp(info.Accessed))
	modified := uint64(c.timestamp(info.Modified))

	// A second link tells the runner that the host has the same bytes, and can read them for it.
	links := uint64(1)
	if info.Shared {
		links = 2
	}

	stat := c.bytes(c.arg(i), filestatSize)
	fields := [...]uint64{device, info.Inode, kind, links, uint64(info.Size), accessed, modified, modified}
	for n, field := range fields {
		le.PutUint64(stat[8*n:], field)
	}
}

// setPathTimes is path_filestat_set_times(dir, lookupFlags, path, size, accessed, modified, flags).
func (c call) setPathTimes(dir *descriptor) error {
	node, err := c.lookup(dir)
	if err != nil {
		return err
	}
	return setTimes(node, c.args[4], c.args[5], c.arg(6))
}

// setFileTimes is fd_filestat_set_times(fd, accessed, modified, flags).
func (c call) setFileTimes(d *descriptor) error {
	return setTimes(d.Node, c.args[1], c.args[2], c.arg(3))
}

func setTimes(node *memfs.Node, accessed, modified uint64, flags uint32) error {
	return node.SetTimes(chooseTime(accessed, flags), chooseTime(modified, flags>>modifiedShift))
}

// chooseTime returns the zero time if the flags ask for no change.
func chooseTime(given uint64, flags uint32) time.Time {
	switch {
	case flags&timeNow != 0:
		return time.Now()
	case flags&timeGiven != 0:
		return time.Unix(0, int64(given))
	default:
		return time.Time{}
	}
}
