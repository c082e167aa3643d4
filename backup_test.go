package mayfly_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestAClustersSettingsNeverReachTheLocalStore(t *testing.T) {
	ctx := t.Context()
	config := mayfly.DefaultConfig()
	config.Store.Dir = t.TempDir()
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "backup")
	_, err = mayfly.Backup(ctx, config, file, mayfly.BackupOptions{})
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}

	config.Cluster.NATSURL = "nats://never-dialled.invalid"
	_, err = mayfly.Backup(ctx, config, file, mayfly.BackupOptions{Replace: true})
	if !errors.Is(err, mayfly.ErrBackupRefused) {
		t.Errorf("a backup gives %v", err)
	}
	_, err = mayfly.Restore(ctx, config, file, mayfly.RestoreOptions{Replace: true})
	if !errors.Is(err, mayfly.ErrBackupRefused) {
		t.Errorf("a restore gives %v", err)
	}
}
