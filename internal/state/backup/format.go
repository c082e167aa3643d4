package backup

// A backup is a tar archive, compressed with gzip. It has only ordinary files, in this order: the manifest, the
// database, the blobs in order of name, and the checksums of all those.

import (
	"context"
	"fmt"
	"io"
)

const (
	formatName    = "mayfly-backup"
	formatVersion = 1

	manifestFile  = "mayfly-backup.json"
	checksumsFile = "SHA256SUMS"

	maxManifestBytes = 1 << 20
)

// A manifest comes first, so that a reader knows the version, and the room that it needs, before it writes anything.
type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Blobs   int64  `json:"blobs"`
	Info
}

// checksumLine returns a line in the form that sha256sum reads.
func checksumLine(sum []byte, name string) []byte { return fmt.Appendf(nil, "%x  %s\n", sum, name) }

// A cancellable is a reader that stops when its context ends.
type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(buffer []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(buffer)
}
