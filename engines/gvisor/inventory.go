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

// inventoryFormat is part of the name of each cached inventory, so no version reads another's.
const inventoryFormat = "4"

// inventory asks a container what the image has, once for each image. The answer is
// sealed, since one changed letter would hide a module from the router.
func (e *Engine) inventory(ctx context.Context) (engines.Info, error) {
	if e.options.Dir == "" {
		return inventory.Take(ctx, e)
	}
	image := filepath.Base(strings.ReplaceAll(e.image, ":", "-"))
	cache := filepath.Join(e.options.Dir, "image-cache", inventoryFormat+"-"+image)

	var cached engines.Info
	if text, ok := seal.Read(cache); ok && json.Unmarshal(text, &cached) == nil {
		return cached, nil
	}
	info, err := inventory.Take(ctx, e)
	if err != nil {
		return engines.Info{}, err
	}
	_ = saveInventory(cache, info) // It only saves time.
	return info, nil
}

func saveInventory(path string, info engines.Info) error {
	text, err := json.Marshal(info)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return seal.Write(path, text)
}
