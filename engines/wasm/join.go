package wasm

import (
	"context"
	"errors"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
)

// Join starts an engine from another process's [Template], and takes over the files. It must be the only engine of its
// process. Once it has returned, the engine opens no file.
func Join(ctx context.Context, shared Shared) (*Engine, error) {
	kind, err := findRuntime(shared.Runtime)
	if err != nil {
		return nil, err
	}
	archive, err := kind.OpenFile(shared.Archive)
	if err != nil {
		return nil, err
	}
	e := &Engine{info: shared.Info, archive: archive, life: lifetime.New(), preloads: map[string]*snapshot{}}
	e.snapshot, err = mapSnapshot(shared.Snapshot)
	if err == nil {
		err = e.mount()
	}
	if err == nil && !e.loadCode(ctx, shared.CodeDir) {
		err = ErrNoCode
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}

	if shared.Code != nil {
		adoptCode(shared.Code)
		_ = shared.Code.Close() // The mapping outlasts it.
	}
	return e, nil
}

// JoinPreload is [Engine.Preload] for an engine from [Join]. It takes over the file of a snapshot from
// [Template.Preload].
func (e *Engine) JoinPreload(libraries string, shared SharedSnapshot) (engines.Engine, error) {
	e.preloading.Lock()
	defer e.preloading.Unlock()
	if start, ok := e.preloads[libraries]; ok {
		return preloaded{Engine: e, start: start}, shared.File.Close()
	}
	start, err := mapSnapshot(shared)
	if err != nil {
		return nil, err
	}
	e.preloads[libraries] = start
	return preloaded{Engine: e, start: start}, nil
}
