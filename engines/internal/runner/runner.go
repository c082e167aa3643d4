// Package runner identifies the version of the guest's Python that this program holds.
package runner

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"sync"

	"github.com/mayfly-sandbox/mayfly/assets"
)

// Hash changes whenever a file of the runner does. It names what is cached of the runner.
var Hash = sync.OnceValue(func() string { return hashTree(assets.Runner()) })

func hashTree(files fs.FS) string {
	hash := sha256.New()
	// Neither embedded files nor a hash can fail.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			content, _ := fs.ReadFile(files, name)
			_, _ = fmt.Fprintf(hash, "%s %d\n%s", name, len(content), content)
		}
		return nil
	})
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
