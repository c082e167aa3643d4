package mayfly_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/store"
)

func createKernel(t *testing.T, sandbox *mayfly.Sandbox, kernel mayfly.Kernel) *mayfly.Kernel {
	t.Helper()
	created, err := sandbox.CreateKernel(t.Context(), kernel)
	if err != nil {
		t.Fatal(err)
	}
	return created
}

// runCell calls started once the code has printed. It returns the value's text, or why the cell ended early.
func runCell(t *testing.T, sandbox *mayfly.Sandbox, id, code string, started func()) (string, error) {
	t.Helper()
	cell, err := sandbox.BeginCell(t.Context(), id, true)
	if err != nil {
		return "", err
	}
	defer cell.End()
	request := mayfly.Request{Code: code, User: cell.Kernel.User, Notebook: cell.Kernel.Notebook}
	if started != nil {
		request.Stream = func(mayfly.Event) { started() }
	}
	result, err := sandbox.Run(cell.Context(), request)
	switch {
	case err != nil:
		return "", context.Cause(cell.Context())
	case result.Value == nil:
		return string(result.Status), nil
	}
	return result.Value.Text, nil
}

func expectEmpty(t *testing.T, s store.Store) {
	t.Helper()
	left, err := s.List(t.Context(), store.Notebooks, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range left {
		t.Errorf("the store still has %q", document.Key)
	}
}

func TestKernelIsControlledFromAnotherSandbox(t *testing.T) {
	ctx := t.Context()
	options := mayfly.Options{Store: teststore.Open(t)}
	here := startWith(t, testConfig(), options)
	there := startWith(t, testConfig(), options)
	id := createKernel(t, there, mayfly.Kernel{User: "ana"}).ID

	spin := func(want error, act func() error) {
		t.Helper()
		const code = "x = 2\nprint(end='.')\nwhile True: pass"
		_, err := runCell(t, here, id, code, func() {
			if err := act(); err != nil {
				t.Error(err)
			}
		})
		if !errors.Is(err, want) {
			t.Fatalf("the cell ended with %v, want %v", err, want)
		}
	}
	expect := func(code, want string, count int) {
		t.Helper()
		got, err := runCell(t, here, id, code, nil)
		kernel, findErr := there.FindKernel(ctx, id)
		if err != nil || findErr != nil || got != want || kernel.Count != count || kernel.Busy {
			t.Fatalf("%s gave %s, and the kernel is %+v: %v", code, got, kernel, errors.Join(err, findErr))
		}
	}

	expect("x = 1", "success", 1)
	spin(mayfly.ErrInterrupted, func() error {
		for {
			kernel, err := there.FindKernel(ctx, id)
			if err != nil || kernel.Busy {
				return there.InterruptKernel(ctx, id)
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
	expect("x", "1", 3)
	spin(mayfly.ErrRestarted, func() error {
		_, err := there.RestartKernel(ctx, id)
		return err
	})
	expect("x", "failed", 1)
	spin(mayfly.ErrNoKernel, func() error { return there.DeleteKernel(ctx, id) })
	expectEmpty(t, options.Store)
}

func TestKernelsExpireWithTheirChildren(t *testing.T) {
	ctx := t.Context()
	options := mayfly.Options{Store: teststore.Open(t)}
	sandbox := startWith(t, testConfig(), options)
	endings := []func(id string) error{
		func(id string) error { return sandbox.DeleteKernel(ctx, id) },
		func(id string) error {
			_, err := sandbox.UpdateKernel(ctx, id, func(kernel *mayfly.Kernel) error {
				kernel.Expires = time.Now().Add(-time.Second)
				return nil
			})
			return errors.Join(err, sandbox.SweepKernels(ctx))
		},
	}
	for _, end := range endings {
		parent := createKernel(t, sandbox, mayfly.Kernel{Idle: time.Hour})
		child := createKernel(t, sandbox, mayfly.Kernel{Parent: parent.ID})
		for _, id := range []string{parent.ID, child.ID} {
			if _, err := runCell(t, sandbox, id, "x = 1", nil); err != nil {
				t.Fatal(err)
			}
		}
		if err := sandbox.SweepKernels(ctx); err != nil {
			t.Fatal(err)
		}
		used, err := sandbox.FindKernel(ctx, parent.ID)
		if err != nil || !used.Expires.After(parent.Expires) {
			t.Fatalf("a cell did not put off the expiry: %+v, %v", used, err)
		}

		if err := end(parent.ID); err != nil {
			t.Fatal(err)
		}
		if _, err := sandbox.FindKernel(ctx, child.ID); !errors.Is(err, mayfly.ErrNoKernel) {
			t.Errorf("looking for the child: %v", err)
		}
		expectEmpty(t, options.Store)
	}
}

func TestKernelsAreListedAndLimitedByUser(t *testing.T) {
	ctx := t.Context()
	sandbox := start(t, func(config *mayfly.Config) { config.Notebooks.Count = 2 })
	for _, user := range []string{"app", "app/ana", "apple", "app/ana", "app/anabel"} {
		createKernel(t, sandbox, mayfly.Kernel{User: user, Kind: "test"})
	}
	other := createKernel(t, sandbox, mayfly.Kernel{User: "app", Kind: "other"})

	for user, want := range map[string]int{"app": 4, "app/ana": 2, "apple": 1, "": 0} {
		listed, err := sandbox.Kernels(ctx, user, "test")
		if err != nil || len(listed) != want {
			t.Errorf("%q has %+v, want %d: %v", user, listed, want, err)
		}
	}
	for want, kernel := range map[error]mayfly.Kernel{
		mayfly.ErrTooManyKernels: {User: "app/ana"},
		mayfly.ErrNoKernel:       {User: "apple", Parent: other.ID},
		mayfly.ErrInvalidRequest: {Metadata: map[string]string{"big": strings.Repeat("x", 64<<10)}},
	} {
		if _, err := sandbox.CreateKernel(ctx, kernel); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
