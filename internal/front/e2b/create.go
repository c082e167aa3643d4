package e2b

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// userName is the name in a sandbox's metadata of the end user that it is for.
const userName = "mayfly_user"

type newSandbox struct {
	TemplateID string            `json:"templateID"`
	Timeout    *int64            `json:"timeout"`
	Metadata   map[string]string `json:"metadata"`
	EnvVars    map[string]string `json:"envVars"`
	MemoryMB   uint32            `json:"memoryMB"`

	// A client that asks for one of these would lose something if it were ignored.
	AutoPause    bool                       `json:"autoPause"`
	MCP          map[string]json.RawMessage `json:"mcp"`
	IAM          map[string]json.RawMessage `json:"iam"`
	VolumeMounts []json.RawMessage          `json:"volumeMounts"`
}

func (n newSandbox) check() error {
	switch {
	case n.AutoPause:
		return notOffered(http.StatusBadRequest, "pausing (an idle sandbox holds no memory, so give it a long timeout)")
	case len(n.MCP) > 0:
		return notOffered(http.StatusBadRequest, "MCP servers in a sandbox")
	case len(n.IAM) > 0:
		return notOffered(http.StatusBadRequest, "identities for a sandbox")
	case len(n.VolumeMounts) > 0:
		return notOffered(http.StatusBadRequest, "volumes")
	}
	return mayfly.CheckEnv(n.EnvVars)
}

func createSandbox(x *web.Exchange) error {
	var asked newSandbox
	if err := decodeBody(x, &asked); err != nil {
		return err
	}
	if err := asked.check(); err != nil {
		return err
	}
	s, err := madeBefore(x)
	if s == nil && err == nil {
		s, err = makeSandbox(x, asked)
	}
	if err != nil {
		return err
	}
	return x.Reply(http.StatusCreated, accessTo(x, s))
}

// madeBefore returns the sandbox of an earlier request with the same idempotency key, or nil.
func madeBefore(x *web.Exchange) (*sandbox, error) {
	key := x.Request.Header.Get("Idempotency-Key")
	if key == "" {
		return nil, nil
	}
	all, err := ownSandboxes(x)
	for _, s := range all {
		if s.IdempotencyKey == key {
			return s, nil
		}
	}
	return nil, err
}

func makeSandbox(x *web.Exchange, asked newSandbox) (*sandbox, error) {
	user, err := userOf(x, asked.Metadata[userName])
	if err != nil {
		return nil, err
	}
	lifetime, err := lifetimeOf(x, asked.Timeout)
	if err != nil {
		return nil, err
	}
	r := record{
		KeyID:          x.Key.ID,
		Salt:           rand.Text(),
		Template:       cmp.Or(asked.TemplateID, "base"),
		Metadata:       asked.Metadata,
		Env:            asked.EnvVars,
		Memory:         int64(asked.MemoryMB) << 20,
		IdempotencyKey: x.Request.Header.Get("Idempotency-Key"),
	}
	r.TokenHash = hashToken(deriveToken(x.Secret(), r.Salt))

	// Until it is whole, the sandbox expires soon, in case this server cannot finish it.
	kernel := &mayfly.Kernel{Kind: sandboxKind, User: user, Idle: cleanupTimeout}
	if err := r.storeIn(kernel); err != nil {
		return nil, err
	}
	kernel, err = x.Site.Sandbox.CreateKernel(x.Context(), *kernel)
	if err != nil {
		return nil, err
	}
	s := &sandbox{record: r, kernel: kernel}
	if err := s.finish(x, lifetime); err != nil {
		ctx, cancel := afterClient(x)
		defer cancel()
		_ = x.Site.Sandbox.DeleteKernel(ctx, kernel.ID) // if this fails, it expires
		return nil, err
	}
	return s, nil
}

// finish gives a new sandbox its default context and its lifetime.
func (s *sandbox) finish(x *web.Exchange, lifetime time.Duration) error {
	first, err := s.addContext(x, "")
	if err != nil {
		return err
	}
	s.DefaultContext = first.ID
	_, err = x.Site.Sandbox.UpdateKernel(x.Context(), s.kernel.ID, func(kernel *mayfly.Kernel) error {
		kernel.Idle = 0
		kernel.Expires = endOf(x, kernel, lifetime)
		return s.storeIn(kernel)
	})
	return err
}

// userOf keeps an end user beneath the key's user even on a server with no keys, so that a listing finds it.
func userOf(x *web.Exchange, named string) (string, error) {
	if x.Key.ID == "" && named != "" {
		named = x.Key.User + "/" + named
	}
	return x.User(named)
}
