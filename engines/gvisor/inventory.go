package gvisor

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/inventory"
)

// inventory asks a container what the image has, once for each image.
func (e *Engine) inventory(ctx context.Context) (info engines.Info, err error) {
	cache := filepath.Join(e.options.Dir, "image-cache", "1-"+filepath.Base(strings.ReplaceAll(e.image, ":", "-"))+".json")
	if text, err := os.ReadFile(cache); e.options.Dir != "" && err == nil && json.Unmarshal(text, &info) == nil && len(info.Modules) > 0 {
		return info, nil
	}
	if info, err = inventory.Take(ctx, e); err != nil {
		return info, err
	}
	if text, err := json.Marshal(info); e.options.Dir != "" && err == nil && os.MkdirAll(filepath.Dir(cache), 0o755) == nil {
		_ = renameio.WriteFile(cache, text, 0o644) // it only saves time
	}
	return info, nil
}
