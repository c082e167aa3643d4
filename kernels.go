package mayfly

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/kernels"
)

// maxKernelMetadata is the most bytes in the names and values of a kernel's metadata.
const maxKernelMetadata = 64 << 10

var (
	// ErrNoKernel means that no kernel has the ID. It is the same for one that has expired or was deleted.
	ErrNoKernel = kernels.ErrNotFound

	// ErrTooManyKernels means that the user has as many kernels as notebooks.count allows.
	ErrTooManyKernels = kernels.ErrTooMany

	// ErrInterrupted is the cause of a [Cell]'s context that [Sandbox.InterruptKernel] ended.
	ErrInterrupted = kernels.ErrInterrupted

	// ErrRestarted is the cause of a [Cell]'s context that [Sandbox.RestartKernel] ended.
	ErrRestarted = kernels.ErrRestarted
)

// A Kernel is a notebook with what clients of Jupyter or E2B expect of a live interpreter: an ID, an execution count,
// an expiry, and a way to interrupt it. It is only a record in the store. It holds no sandbox, and every server on the
// store can serve it.
type Kernel struct {
	// Kind is the caller's own word for what the kernel is for, such as "jupyter".
	Kind string
	// User owns the kernel and its notebook. Empty means "local".
	User string
	// Parent, if set, is the ID of a kernel of the same user that has no parent. This one goes when that one does.
	Parent string
	// Metadata is the caller's own, up to 64 KiB.
	Metadata map[string]string

	// Expires is when the kernel is deleted. Zero is never.
	Expires time.Time
	// Idle, if above zero, moves Expires to this long after each use.
	Idle time.Duration

	// mayfly sets the rest.
	ID       string // a UUID, and no secret
	Notebook string // for [Request.Notebook]; a restart changes it
	Count    int    // of the cells that were counted since the last restart
	Restarts int
	Busy     bool // a cell is running
	Created  time.Time
	Used     time.Time
}

func (s *Sandbox) publicKernel(r *kernels.Record) *Kernel {
	return &Kernel{
		Kind:     r.Kind,
		User:     r.User,
		Parent:   r.Parent,
		Metadata: maps.Clone(r.Metadata),
		Expires:  r.Expires,
		Idle:     r.Idle,
		ID:       r.ID,
		Notebook: r.Notebook(),
		Count:    r.Count,
		Restarts: r.Restarts,
		Busy:     s.kernels.Busy(r),
		Created:  r.Created,
		Used:     r.Used,
	}
}

// kernelOrError is the way out for every method that returns a kernel.
func (s *Sandbox) kernelOrError(r *kernels.Record, err error) (*Kernel, error) {
	if err != nil {
		return nil, s.pipeline.Sanitizer.Error(err)
	}
	return s.publicKernel(r), nil
}

// copySettings gives a record those parts of the kernel that its caller may change.
func (k *Kernel) copySettings(r *kernels.Record) error {
	size := 0
	for name, value := range k.Metadata {
		size += len(name) + len(value)
	}
	if size > maxKernelMetadata {
		return invalid("the kernel's metadata has %d bytes, and may have %d", size, maxKernelMetadata)
	}
	r.Metadata = k.Metadata
	r.Expires = k.Expires
	r.Idle = k.Idle
	return nil
}

// CreateKernel stores a new kernel, and returns it with its ID. The error may be [ErrTooManyKernels].
func (s *Sandbox) CreateKernel(ctx context.Context, kernel Kernel) (*Kernel, error) {
	r := &kernels.Record{Kind: kernel.Kind, User: cmp.Or(kernel.User, LocalUser), Parent: kernel.Parent}
	if err := CheckUser(r.User); err != nil {
		return nil, err
	}
	if err := kernel.copySettings(r); err != nil {
		return nil, err
	}
	return s.kernelOrError(r, s.kernels.Create(ctx, r))
}

// FindKernel returns the kernel with the ID, whoever owns it. A server must check its User before it lets a client
// near it. Here and in the methods below, the error for a kernel that is not there is [ErrNoKernel].
func (s *Sandbox) FindKernel(ctx context.Context, id string) (*Kernel, error) {
	return s.kernelOrError(s.kernels.Find(ctx, id))
}

// Kernels lists the kernels of one kind that belong to a user or to the users beneath it, oldest first.
func (s *Sandbox) Kernels(ctx context.Context, user, kind string) ([]Kernel, error) {
	records, err := s.kernels.List(ctx, cmp.Or(user, LocalUser))
	all := []Kernel{}
	for _, r := range records {
		if r.Kind == kind {
			all = append(all, *s.publicKernel(&r))
		}
	}
	return all, s.pipeline.Sanitizer.Error(err)
}

// UpdateKernel stores what change does to a kernel's Metadata, Expires and Idle. If someone else writes the kernel
// meanwhile, it calls change again. If change returns an error, nothing is stored.
func (s *Sandbox) UpdateKernel(ctx context.Context, id string, change func(*Kernel) error) (*Kernel, error) {
	return s.kernelOrError(s.kernels.Update(ctx, id, func(r *kernels.Record) error {
		kernel := s.publicKernel(r)
		if err := change(kernel); err != nil {
			return err
		}
		return kernel.copySettings(r)
	}))
}

// InterruptKernel ends the kernel's running cells. Those of other servers end within a fifth of a second. The
// notebook keeps what earlier cells left, and nothing of these.
func (s *Sandbox) InterruptKernel(ctx context.Context, id string) error {
	return s.pipeline.Sanitizer.Error(s.kernels.Interrupt(ctx, id))
}

// RestartKernel ends the kernel's running cells, and gives it an empty notebook and a count of 0.
func (s *Sandbox) RestartKernel(ctx context.Context, id string) (*Kernel, error) {
	return s.kernelOrError(s.kernels.Restart(ctx, id))
}

// DeleteKernel ends the kernel's running cells, and removes it with its notebook and its children.
func (s *Sandbox) DeleteKernel(ctx context.Context, id string) error {
	return s.pipeline.Sanitizer.Error(s.kernels.Delete(ctx, id))
}

// SweepKernels frees the space of the kernels that have expired. Such a kernel cannot be found, whether or not it has
// been swept. A program that makes kernels should sweep every minute or so.
func (s *Sandbox) SweepKernels(ctx context.Context) error {
	return s.pipeline.Sanitizer.Error(s.kernels.Sweep(ctx))
}

// A Cell is one use of a kernel. Run its code within its context, as the kernel's user and in the kernel's notebook.
type Cell struct {
	// Kernel is as it was when the cell began, and its Count includes this cell.
	Kernel Kernel

	ctx context.Context
	end func()
}

// BeginCell marks the kernel as in use, and adds 1 to its count if the cell is counted. The caller ends the cell.
func (s *Sandbox) BeginCell(ctx context.Context, id string, counted bool) (*Cell, error) {
	running, cell, err := s.kernels.Begin(ctx, id, counted)
	if err != nil {
		return nil, s.pipeline.Sanitizer.Error(err)
	}
	return &Cell{Kernel: *s.publicKernel(&cell.Record), ctx: running, end: sync.OnceFunc(cell.End)}, nil
}

// Context ends when the one given to [Sandbox.BeginCell] does, and when any server interrupts, restarts or deletes the
// kernel. Its [context.Cause] is then [ErrInterrupted], [ErrRestarted] or [ErrNoKernel].
func (c *Cell) Context() context.Context { return c.ctx }

// End says that the cell's run has returned. A second call does nothing.
func (c *Cell) End() { c.end() }
