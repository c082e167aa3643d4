package gvisor

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/guest/inventory"
)

// inventory asks a container what the image has, once for each image. The answer is
// sealed, since one changed letter would hide a module from the router.
func (e *Engine) inventory(ctx context.Context) (info engines.Info, err error) {
	cache := filepath.Join(e.options.Dir, "image-cache", "3-"+filepath.Base(strings.ReplaceAll(e.image, ":", "-")))
	if text, ok := seal.Read(cache); e.options.Dir != "" && ok && json.Unmarshal(text, &info) == nil {
		return info, nil
	}
	if info, err = inventory.Take(ctx, e); err != nil {
		return info, err
	}
	if text, err := json.Marshal(info); e.options.Dir != "" && err == nil && os.MkdirAll(filepath.Dir(cache), 0o755) == nil {
		_ = seal.Write(cache, text) // it only saves time
	}
	return info, nil
}
