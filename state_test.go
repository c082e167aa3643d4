package mayfly_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func openStore(t *testing.T) store.Store {
	t.Helper()
	s, err := mayfly.OpenStore(t.Context(), mayfly.DefaultConfig())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// A fillingStore can be read, but fails its check while it is full.
type fillingStore struct {
	store.Store
	full atomic.Bool
}

func (f *fillingStore) Check(context.Context) error {
	if f.full.Load() {
		return store.ErrFull
	}
	return nil
}

func TestPingFailsWhileTheStoreIsFull(t *testing.T) {
	ctx := t.Context()
	s := &fillingStore{Store: openStore(t)}
	config := mayfly.DefaultConfig()
	state := mayfly.NewState(s, config)
	if err := state.Ping(ctx); err != nil {
		t.Fatal(err)
	}

	s.full.Store(true)
	if !testenv.Eventually(func() bool { return errors.Is(state.Ping(ctx), store.ErrFull) }) {
		t.Error("it passes though the store is full")
	}
	config.Audit.Enabled = false
	if err := mayfly.NewState(s, config).Ping(ctx); err != nil {
		t.Errorf("with no audit trail runs need no space, but it gives %v", err)
	}

	s.full.Store(false)
	if err := state.Ping(ctx); err != nil {
		t.Errorf("with space again: %v", err)
	}
}

func TestTheStatesErrorsCanBeToldApart(t *testing.T) {
	ctx := t.Context()
	config := mayfly.DefaultConfig()
	config.Limits.InputBytes = 3
	state := mayfly.NewState(openStore(t), config)
	expect := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	upload := func(request mayfly.UploadRequest) error {
		request.Content = strings.NewReader("1234")
		_, err := state.Upload(ctx, request)
		return err
	}

	_, err := state.AddBan(ctx, "", "why", 0)
	expect(err, mayfly.ErrInvalidRequest)
	_, err = state.AddBan(ctx, "eve", "why", -time.Second)
	expect(err, mayfly.ErrInvalidRequest)
	_, err = state.ImportKey(ctx, mayfly.Key{User: "app"}, "short")
	expect(err, mayfly.ErrInvalidRequest)
	expect(state.RevokeKey(ctx, "key-none"), mayfly.ErrNoKey)
	expect(upload(mayfly.UploadRequest{Name: "../a"}), mayfly.ErrInvalidRequest)
	expect(upload(mayfly.UploadRequest{Name: "a", User: "application", Account: "app"}), mayfly.ErrInvalidRequest)
	expect(upload(mayfly.UploadRequest{Name: "a"}), mayfly.ErrTooLarge)
	expect(state.DeleteUpload(ctx, "", "file-none"), mayfly.ErrNoUpload)
}

func TestABanThroughTheStateDeniesRunsUntilItIsLifted(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	ban, err := sandbox.State().AddBan(t.Context(), "app", "why", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	request := mayfly.Request{User: "app/ana"}
	contains(t, run(t, sandbox, request, mayfly.StatusDenied).Error.Message, ban.String())
	if all, err := sandbox.State().Bans(t.Context()); len(all) != 1 || all[0].String() != ban.String() {
		t.Errorf("the bans are %v, %v", all, err)
	}

	if _, err := sandbox.State().LiftBan(t.Context(), "app"); err != nil {
		t.Fatal(err)
	}
	run(t, sandbox, request, mayfly.StatusSuccess)
}
