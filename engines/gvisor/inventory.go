package gvisor

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/inventory"
)

// A keptInfo has a checksum, since one changed letter would hide a module from the router.
type keptInfo struct {
	Sum  uint32
	Info json.RawMessage
}

// inventory asks a container what the image has, once for each image.
func (e *Engine) inventory(ctx context.Context) (info engines.Info, err error) {
	cache := filepath.Join(e.options.Dir, "image-cache", "2-"+filepath.Base(strings.ReplaceAll(e.image, ":", "-"))+".json")
	var kept keptInfo
	if text, err := os.ReadFile(cache); e.options.Dir != "" && err == nil && json.Unmarshal(text, &kept) == nil &&
		kept.Sum == crc32.ChecksumIEEE(kept.Info) && json.Unmarshal(kept.Info, &info) == nil {
		return info, nil
	}
	if info, err = inventory.Take(ctx, e); err != nil {
		return info, err
	}
	kept.Info, _ = json.Marshal(info) // it is only texts and numbers
	kept.Sum = crc32.ChecksumIEEE(kept.Info)
	if text, err := json.Marshal(kept); e.options.Dir != "" && err == nil && os.MkdirAll(filepath.Dir(cache), 0o755) == nil {
		_ = renameio.WriteFile(cache, text, 0o644) // it only saves time
	}
	return info, nil
}
