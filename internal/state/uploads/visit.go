package uploads

import (
	"context"
	"fmt"
	"os"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Visit asks the store for the content of the upload that a document describes, and checks that it is all there.
func Visit(ctx context.Context, s store.Store, document store.Document) error {
	upload, err := documents.Decode[Upload](document)
	if err != nil {
		return err
	}
	path, err := s.Blob(ctx, upload.ID)
	if err != nil {
		return fmt.Errorf("%q's upload %q: %w", upload.User, upload.Name, err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() != upload.Size {
		const problem = "%q's upload %q has %d bytes, and should have %d"
		return fmt.Errorf(problem, upload.User, upload.Name, info.Size(), upload.Size)
	}
	return nil
}
