package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestBackupsUnderLoad(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	// With one step to go back to, each step deletes a file that a backup may be about to read.
	f.env = append(f.env, "MAYFLY_NOTEBOOKS_STEPS=1", "MAYFLY_STORE_DIR="+t.TempDir())
	embedded := func(t *testing.T) *fleet {
		return f.with(t, "MAYFLY_CLUSTER_NATS_URL=", "MAYFLY_STORE_DIR="+t.TempDir())
	}
	cluster := func(t *testing.T, name string) *fleet { return f.with(t, "MAYFLY_CLUSTER_NAME="+name) }

	t.Run("one machine", func(t *testing.T) {
		source := embedded(t)
		backups := backUpUnderLoad(source, "saved the store in ")
		source.expect(2, "the store is in use", "restore", "--replace", backups[0].file)
		check(source.servers[0].Stop())
		source.expect(2, "Add --replace", "restore", backups[0].file)
		backups[0].restoreTo(source, "--replace")
		backups[1].restoreTo(cluster(t, "moved"))
	})

	t.Run("a cluster", func(t *testing.T) {
		// The settings name a store.dir too, which has a store that must be left alone.
		f.with(t).newKey("MAYFLY_CLUSTER_NATS_URL=")
		source := cluster(t, "live")
		backups := backUpUnderLoad(source, `saved the store of the cluster "live"`)
		source.expect(2, "new cluster.name", "restore", backups[0].file)
		source.expect(2, "new cluster.name", "restore", "--replace", backups[0].file)
		check(source.servers[0].Stop())

		target := cluster(t, "restored")
		cut := filepath.Join(t.TempDir(), "cut")
		whole := must(os.ReadFile(backups[0].file))
		check(os.WriteFile(cut, whole[:len(whole)-1], 0o600))
		target.expect(1, "cut short", "restore", cut)
		target.expect(2, "has nothing in its store", "backup", filepath.Join(t.TempDir(), "backup"))
		target.expect(0, "restored", "restore", backups[0].file) // the next is then as after an interruption
		backups[0].restoreTo(target)
		backups[1].restoreTo(embedded(t))

		f.nats.Kill()
		source.expect(4, "no NATS server answers", "backup", filepath.Join(t.TempDir(), "backup"))
	})
}

// with returns a fleet that has more settings, and no nodes yet.
func (f *fleet) with(t *testing.T, env ...string) *fleet {
	return &fleet{t: t, nats: f.nats, program: f.program, env: slices.Concat(f.env, env)}
}

// A savedStore is a backup, with what had been acknowledged before it began.
type savedStore struct {
	file   string
	ledger *ledger
	key    string
	kernel string
}

// backUpUnderLoad leaves the fleet's server running.
func backUpUnderLoad(f *fleet, said string) []savedStore {
	_, f.key = f.newKey()
	server := f.start("serve")
	f.servers = []*node{server}
	f.await(server)
	server.run("marks = ['first']; open('last', 'w').write('first')", "notebook", "shared")
	kernel := parse[struct{ ID string }](server.expect(201, "", "POST /api/kernels", "{}")).ID

	l := &ledger{fleet: f, files: map[string]string{}, steps: map[int]string{1: "first"}}
	load := startLoad(f, l.addStep, l.runInWasm, l.upload, l.ban)
	defer load.stop()
	load.clients.Go(func() {
		for !load.stopping.Load() { // unlike the others, this client does not pause
			if !l.addStep(server) {
				f.t.Error("a step failed")
			}
		}
	})

	var backups []savedStore
	for i := range 2 {
		load.awaitProgress(fmt.Sprint("before backup ", i))
		saved := savedStore{file: filepath.Join(f.t.TempDir(), "backup"), ledger: l.clone(), key: f.key, kernel: kernel}
		f.expect(0, said, "backup", saved.file)
		backups = append(backups, saved)
	}
	load.awaitProgress("after the backups")
	return backups
}

func (l *ledger) clone() *ledger {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return &ledger{
		runs:  slices.Clone(l.runs),
		files: maps.Clone(l.files),
		steps: maps.Clone(l.steps),
		bans:  slices.Clone(l.bans),
	}
}

// restoreTo restores the backup, and has a server show that nothing is missing.
func (s savedStore) restoreTo(f *fleet, flags ...string) {
	f.expect(0, "1 kernel", slices.Concat([]string{"restore", s.file}, flags)...)
	server := f.start("serve")
	f.key = s.key
	f.servers = []*node{server}
	f.await(server)
	server.expect(200, s.kernel, "GET /api/kernels/"+s.kernel, "")

	server.run("assert open('last').read() == marks[-1]", "notebook", "shared")
	s.ledger.fleet = f
	s.ledger.verify()
	check(server.Stop())
}
