package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/compact"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// A Template prepares a runtime for other processes of the same program, which [Join] it and run its jobs. They share
// its snapshots and its machine code, and can change neither. It runs no job itself.
//
// It is how mayfly's jailed children get their engines. Other programs have no need of it.
type Template struct {
	mutex   sync.Mutex // is held while the engine has its code
	engine  *Engine
	scratch string // a folder of its own for the code, if the cache cannot be written

	shared      Shared
	sharedMutex sync.Mutex
}

// Shared is what a process needs to [Join] a template. The files belong to the template.
type Shared struct {
	Runtime  string
	Info     engines.Info
	CodeDir  string   // where wazero finds the machine code
	Code     *os.File // the same code, sealed; nil if it cannot be shared
	Archive  *os.File // nil if it is inside the program
	Snapshot SharedSnapshot
}

// A SharedSnapshot is the memory of a booted interpreter, from an address on, in a sealed file.
type SharedSnapshot struct {
	Start int
	File  *os.File
}

// ErrNoCode is the error of [Join] when the machine code has gone from the cache. [Template.Recompile] cures it.
var ErrNoCode = errors.New("the runtime's compiled code is not in the cache")

// NewTemplate takes as long as [New].
func NewTemplate(ctx context.Context, options Options) (*Template, error) {
	e, err := New(ctx, options)
	if err != nil {
		return nil, err
	}
	t := &Template{engine: e}
	t.shared = Shared{Runtime: options.runtimeName(), Info: e.Info(), Archive: e.archive.File}
	t.shared.Snapshot, err = e.snapshot.shared()
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.dropCode()

	codeDir := e.cacheDir.compiled()
	if codeDir == "" || len(wazeroFiles(codeDir)) == 0 {
		err = t.Recompile(ctx)
	} else {
		t.shareCode(codeDir)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (s *snapshot) shared() (SharedSnapshot, error) {
	if s.file == nil {
		return SharedSnapshot{}, errCannotShare
	}
	return SharedSnapshot{Start: s.start, File: s.file}, nil
}

// Shared returns what a new process needs.
func (t *Template) Shared() Shared {
	t.sharedMutex.Lock()
	defer t.sharedMutex.Unlock()
	return t.shared
}

// dropCode frees the engine's own copy of the machine code, which only a new snapshot needs.
func (t *Template) dropCode() {
	e := t.engine
	if e.runtime == nil {
		return
	}
	e.background.Wait()
	e.snapshot.spares.discard()
	_ = e.closeRuntime() // It fails only to close files, and wazero has none.
	e.module = nil
	runtime.GC() // wazero unmaps code only in a finalizer.
}

// Recompile puts the machine code in the cache again, or else in a temporary folder.
func (t *Template) Recompile(ctx context.Context) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer t.dropCode()
	e := t.engine
	if e.loadCode(ctx, t.Shared().CodeDir) {
		return nil // Another caller has just done it.
	}
	module, _, err := e.meteredModule()
	if err != nil {
		return err
	}

	cache := e.cacheDir
	if !cache.isWritable() {
		cache.path, err = t.scratchFolder()
		if err != nil {
			return fmt.Errorf("neither runtime.dir nor a temporary folder can be written: %w", err)
		}
	}
	if err := e.compileAndKeep(ctx, cache, module); err != nil {
		return err
	}
	t.shareCode(cache.compiled())
	return nil
}

func (t *Template) scratchFolder() (_ string, err error) {
	if t.scratch == "" {
		t.scratch, err = os.MkdirTemp("", "mayfly-code-")
	}
	return t.scratch, err
}

// shareCode offers the code in the folder. An earlier copy is closed once it is unreachable, since a process that is
// starting may be about to get it.
func (t *Template) shareCode(dir string) {
	code, _ := sealedCode(dir) // Without it, each process keeps a copy of its own.
	t.sharedMutex.Lock()
	defer t.sharedMutex.Unlock()
	t.shared.CodeDir = dir
	t.shared.Code = code
}

func sealedCode(dir string) (*os.File, error) {
	files := wazeroFiles(dir)
	if len(files) != 1 {
		return nil, errCacheLayout
	}
	cached, err := os.Open(filepath.Join(dir, files[0]))
	if err != nil {
		return nil, err
	}
	defer cached.Close()
	content, err := memfile.Map(cached, unix.PROT_READ)
	if err != nil {
		return nil, err
	}
	defer unix.Munmap(content) //nolint:errcheck // It fails only for what was never mapped.

	code, err := compact.CodeIn(seal.WithoutSum(content))
	if err != nil {
		return nil, err
	}
	return memfile.Copy("mayfly-code", bytes.NewReader(code))
}

// Preload returns the snapshot that [Engine.Preload] would start jobs from.
func (t *Template) Preload(ctx context.Context, libraries string) (SharedSnapshot, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer t.dropCode()
	start, err := t.engine.snapshotFor(ctx, libraries)
	if err != nil {
		return SharedSnapshot{}, err
	}
	return start.shared()
}

// Close frees what the template holds. A process that has joined it can go on.
func (t *Template) Close() error {
	t.engine.life.End()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	err := t.engine.Close()
	if code := t.Shared().Code; code != nil {
		_ = code.Close() // It may be closed already.
	}
	if t.scratch != "" {
		err = errors.Join(err, os.RemoveAll(t.scratch))
	}
	return err
}
