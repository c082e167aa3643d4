package e2b

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	sandboxKind = "e2b"
	contextKind = "e2b-context"

	// recordName is the name of a sandbox's record in its kernel's metadata, and has the version of its format.
	recordName = "sandbox/1"

	// cleanupTimeout bounds work that goes on after the client has left.
	cleanupTimeout = 30 * time.Second
)

// A sandbox is a kernel, with what E2B knows of it besides.
type sandbox struct {
	record
	kernel *mayfly.Kernel
}

// A record is what is stored of a sandbox.
type record struct {
	KeyID     string `json:"key_id"`     // of the key that made it; empty on a server with no keys
	Salt      string `json:"salt"`       // from which that key derives the token
	TokenHash []byte `json:"token_hash"` // SHA-256

	Template       string            `json:"template"`
	Metadata       map[string]string `json:"metadata"`
	Env            map[string]string `json:"env"`
	Memory         int64             `json:"memory"` // in bytes; 0 is the server's limit
	IdempotencyKey string            `json:"idempotency_key"`
	DefaultContext string            `json:"default_context"`
}

func (r record) storeIn(kernel *mayfly.Kernel) error {
	text, err := web.Encode(r)
	kernel.Metadata = map[string]string{recordName: string(text)}
	return err
}

// sandboxOf returns [mayfly.ErrNoKernel] for a kernel of another kind.
func sandboxOf(kernel *mayfly.Kernel) (*sandbox, error) {
	if kernel.Kind != sandboxKind {
		return nil, mayfly.ErrNoKernel
	}
	s := &sandbox{kernel: kernel}
	if err := json.Unmarshal([]byte(kernel.Metadata[recordName]), &s.record); err != nil {
		return nil, fmt.Errorf("the sandbox %s is damaged, or a newer mayfly made it: %w", kernel.ID, err)
	}
	return s, nil
}

// findSandbox returns the sandbox whoever owns it, or the given error if there is none.
func findSandbox(x *web.Exchange, id string, missing error) (*sandbox, error) {
	kernel, err := x.Site.Sandbox.FindKernel(x.Context(), id)
	if err != nil {
		return nil, ifNoKernel(err, missing)
	}
	s, err := sandboxOf(kernel)
	return s, ifNoKernel(err, missing)
}

// ifNoKernel puts another error in the place of [mayfly.ErrNoKernel].
func ifNoKernel(err, instead error) error {
	if errors.Is(err, mayfly.ErrNoKernel) {
		return instead
	}
	return err
}

func (s *sandbox) files(x *web.Exchange) *mayfly.NotebookFiles {
	return x.Site.Sandbox.NotebookFiles(s.kernel.User, s.kernel.Notebook)
}

// cleanUpIfGone follows whatever may have changed files. If the sandbox was killed meanwhile, that change has made
// its notebook again. Errors are ignored, since the notebook would also expire.
func (s *sandbox) cleanUpIfGone(x *web.Exchange) {
	ctx, cancel := afterClient(x)
	defer cancel()
	if _, err := x.Site.Sandbox.FindKernel(ctx, s.kernel.ID); errors.Is(err, mayfly.ErrNoKernel) {
		_ = x.Site.Sandbox.DeleteNotebook(ctx, s.kernel.User, s.kernel.Notebook)
	}
}

// afterClient returns a context for cleaning up, which must be done even if the client has hung up.
func afterClient(x *web.Exchange) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(x.Context()), cleanupTimeout)
}
