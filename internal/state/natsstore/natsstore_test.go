package natsstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
	"github.com/mayfly-sandbox/mayfly/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, url string) *Store {
	conn := must(natsconn.Connect(natsconn.Options{URL: url, Name: "test"}))
	t.Cleanup(conn.Close)
	return must(Open(conn, Options{CacheDir: t.TempDir(), CacheBytes: 1 << 30}))
}

func put(t *testing.T, s store.Store, bucket store.Bucket, key string, value int) {
	t.Helper()
	if err := documents.Update(t.Context(), s, bucket, key, func(*int) (*int, error) { return &value, nil }); err != nil {
		t.Fatal(err)
	}
}

func ids(t *testing.T, s store.Store) (found []string) {
	for record, err := range s.Records(t.Context(), store.Filter{}) {
		found = append(found, must(record, err).ID)
	}
	return found
}

func TestSuite(t *testing.T) {
	for _, servers := range []int{1, 3} {
		t.Run(fmt.Sprint(servers, " servers"), func(t *testing.T) {
			t.Parallel()
			n := testenv.StartNATS(t, servers)
			a := open(t, n.URLs[0])
			storetest.Run(t, a, open(t, n.URLs[servers-1]))
			if replicas, err := a.Replicas(t.Context()); replicas != servers {
				t.Errorf("%d replicas, %v", replicas, err)
			}
		})
	}
}

func TestNATSsOwnClientReadsIt(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testenv.StartNATS(t, 1).URL())
	content := strings.Repeat("0123456789", 100_000)
	put(t, s, store.Bans, "a/b", 7)
	must(s.PutBlob(ctx, "x-y", strings.NewReader(content)))
	js := s.trail.js
	if entry := must(must(js.KeyValue(ctx, "test_bans")).Get(ctx, "doc.YS8.=Yg")); string(entry.Value()) != `{"version":1,"value":7}` {
		t.Errorf("%s", entry.Value())
	}
	if got := must(must(js.ObjectStore(ctx, "test_objects")).GetString(ctx, must(s.findBlob(ctx, "x-y")).Object)); got != content {
		t.Errorf("%d bytes", len(got))
	}
}

func TestAWriteWhoseAnswerIsLostHappensOnce(t *testing.T) {
	t.Parallel()
	n := testenv.StartNATS(t, 1)
	wire := testenv.NewWire(t, n.URL())
	ctx, s, direct := t.Context(), open(t, wire.URL), open(t, n.URL())
	must(0, s.Prepare(ctx))
	wire.Deaf.Store(true)
	var writes sync.WaitGroup
	var swapped, appended error
	writes.Go(func() { swapped = s.Swap(ctx, store.Keys, store.Document{Key: "k", Value: []byte("1")}) })
	writes.Go(func() { appended = s.Append(ctx, store.Record{ID: "once"}) })
	arrived := testenv.Eventually(func() bool { return len(ids(t, direct)) > 0 && must(direct.Get(ctx, store.Keys, "k")).Value != nil })
	wire.Cut()
	if writes.Wait(); !arrived || swapped != nil || appended != nil || len(ids(t, direct)) != 1 {
		t.Errorf("%v, %v, %v, %q", arrived, swapped, appended, ids(t, direct))
	}
}

func TestAListingMissesNothingThatMoves(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testenv.StartNATS(t, 1).URL())
	const count = 2*batchMessages + 1
	for i := range count {
		must(0, s.Swap(ctx, store.Files, store.Document{Key: fmt.Sprint(i), Value: []byte("1")}))
	}
	b, seen := s.buckets[store.Files], map[string]bool{}
	for m, err := range b.walk(ctx, b.root+"doc.>", 1) {
		if seen[must(m, err).subject] = true; len(seen) == 1 {
			for i := range batchMessages + 1 { // more than the next batch can reach
				d := must(s.Get(ctx, store.Files, fmt.Sprint(batchMessages+i)))
				must(0, s.Swap(ctx, store.Files, d))
			}
		}
	}
	if len(seen) != count {
		t.Errorf("%d of %d", len(seen), count)
	}

	// When no replica sends batches, the leader sends all.
	config := must(b.find(ctx))
	config.AllowDirect = false
	must(b.js.UpdateStream(ctx, config))
	put(t, s, store.Files, "a/1", 1)
	put(t, s, store.Files, "a/2", 2)
	if got := must(documents.LoadAll[int](ctx, s, store.Files, "a/")); !slices.Equal(got, []int{1, 2}) {
		t.Error(got)
	}
}

func TestRecentIsNeverMoreThanItsLagBehind(t *testing.T) {
	t.Parallel()
	n := testenv.StartNATS(t, 1)
	ctx, node, other := t.Context(), open(t, n.URL()), open(t, n.URL())
	load := func(bucket store.Bucket) *int { return must(documents.Load[int](ctx, node.Recent(), bucket, "ana")) }
	if load(store.Keys) != nil || load(store.Bans) != nil {
		t.Fatal("there is one already")
	}
	if put(t, other, store.Keys, "ana", 1); load(store.Keys) == nil {
		t.Error("a new key does not work at once")
	}
	if put(t, node.Recent(), store.Bans, "ana", 1); load(store.Bans) == nil {
		t.Error("the node's own ban does not hold at once")
	}
	for _, bucket := range []store.Bucket{store.Keys, store.Bans} {
		load(bucket)
		put(t, other, bucket, "ana", 2)
		for late := time.Now().Add(lag); time.Now().Before(late); {
			load(bucket)
			time.Sleep(lag / 10)
		}
		if got := *load(bucket); got != 2 {
			t.Errorf("%s has %d", bucket, got)
		}
	}
	before := node.trail.conn.Stats().OutMsgs
	for range 1000 {
		load(store.Bans)
	}
	if sent := node.trail.conn.Stats().OutMsgs - before; sent > 100 {
		t.Errorf("1,000 look-ups took %d messages", sent)
	}
	if !testenv.Eventually(func() bool { return node.trail.conn.Stats().OutMsgs > before+10 }) {
		t.Error("it does not check ahead of the next look-up")
	}
}

func TestItIsRefusedWhileNATSIsAwayAndRecovers(t *testing.T) {
	t.Parallel()
	n := testenv.StartNATS(t, 1)
	ctx, s := t.Context(), open(t, n.URL())
	put(t, s, store.Bans, "ana", 1)
	must(s.Recent().Get(ctx, store.Bans, "ana"))
	n.Kill()
	testenv.Eventually(s.trail.conn.Away)
	_, read := s.Recent().Get(ctx, store.Bans, "ana")
	_, stored := s.PutBlob(ctx, "x", strings.NewReader("x"))
	for _, err := range []error{read, stored, s.Swap(ctx, store.Bans, store.Document{Key: "refused", Value: []byte("1")})} {
		if !errors.Is(err, store.ErrAway) || errors.Is(err, store.ErrMidway) {
			t.Error(err)
		}
	}
	owed := make(chan error)
	go func() { owed <- s.Append(ctx, store.Record{ID: "owed"}) }()
	must(0, n.Servers[0].Start())
	if err := <-owed; err != nil || len(must(s.List(ctx, store.Bans, ""))) != 1 {
		t.Error(err, must(s.List(ctx, store.Bans, "")))
	}

	must(0, s.trail.js.DeleteStream(ctx, "KV_test_bans")) // as if its disk were lost
	put(t, s, store.Bans, "ana", 2)
}

func TestAnUploadTooLargeForNATSLeavesItsRoomFree(t *testing.T) {
	t.Parallel()
	conf := filepath.Join(t.TempDir(), "nats.conf")
	must(0, os.WriteFile(conf, []byte("jetstream { max_file_store: 2MB }"), 0o600))
	ctx, s := t.Context(), open(t, testenv.StartNATS(t, 1, "--config", conf).URL())
	if _, err := s.PutBlob(ctx, "large", strings.NewReader(strings.Repeat("x", 3<<20))); !errors.Is(err, store.ErrFull) {
		t.Error(err)
	}
	must(s.PutBlob(ctx, "small", strings.NewReader(strings.Repeat("x", 1<<20))))
}

func TestStreamsOfOthersAreRefused(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testenv.StartNATS(t, 1).URL())
	must(s.trail.js.CreateStream(ctx, jetstream.StreamConfig{Name: "KV_test_keys", Metadata: map[string]string{formatKey: "2"}}))
	must(s.trail.js.CreateStream(ctx, jetstream.StreamConfig{Name: "KV_test_bans"}))
	for bucket, want := range map[store.Bucket]string{store.Keys: "newer mayfly", store.Bans: "not mayfly's"} {
		if _, err := s.Get(ctx, bucket, "k"); err == nil || !strings.Contains(err.Error(), want) {
			t.Error(err)
		}
	}
}

func TestRetention(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testenv.StartNATS(t, 1).URL())
	must(0, s.Append(ctx, store.Record{ID: "old"}))
	brief := must(Open(s.trail.conn, Options{Retention: time.Nanosecond}))
	if len(ids(t, brief)) != 1 {
		t.Fatal("a reader changed the retention")
	}
	if must(0, brief.Prepare(ctx)); !testenv.Eventually(func() bool { return len(ids(t, s)) == 0 }) {
		t.Error("the record stays")
	}
}

func TestObjectsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	n := testenv.StartNATS(t, 1)
	ctx, s := t.Context(), open(t, n.URL())
	for _, name := range []string{"kept", "kept", "deleted", "damaged"} {
		must(s.PutBlob(ctx, name, strings.NewReader(name)))
	}
	must(0, s.DeleteBlob(ctx, "deleted"))
	must(0, s.objects.publish(ctx, &nats.Msg{Subject: s.objects.chunks(newObjectID("killed")), Header: nats.Header{}}, false))
	for _, step := range []struct{ age, left int }{{int(time.Hour), 3}, {0, 2}} {
		if must(0, s.sweep(ctx, time.Duration(step.age))); len(must(s.objects.all(ctx))) != step.left {
			t.Errorf("want %d: %q", step.left, must(s.objects.all(ctx)))
		}
	}
	must(0, s.objects.purge(ctx, s.objects.chunks(must(s.findBlob(ctx, "damaged")).Object)))
	other := open(t, n.URL())
	if _, err := other.Blob(ctx, "damaged"); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Error(err)
	}
	if got := must(os.ReadFile(must(other.Blob(ctx, "kept")))); string(got) != "kept" {
		t.Errorf("%q", got)
	}
}

func TestTheCacheFetchesOnceAndKeepsToItsSize(t *testing.T) {
	c, fetches := &cache{dir: t.TempDir(), limit: 60}, 0
	get := func(content string, age time.Duration) string {
		path := must(c.get(t.Context(), digest.Text(content), func(w io.Writer) error {
			fetches++
			_, err := io.WriteString(w, content)
			return err
		}))
		must(0, os.Chtimes(filepath.Dir(path), time.Time{}, time.Now().Add(-age)))
		return path
	}
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() { get("", 2*idleLife) })
	}
	if together.Wait(); fetches != 1 {
		t.Errorf("%d fetches", fetches)
	}
	stays := func(wanted map[string]bool) {
		t.Helper()
		c.trim()
		for path, want := range wanted {
			if _, err := os.Stat(path); (err == nil) != want {
				t.Errorf("want %v: %v", want, err)
			}
		}
	}
	stays(map[string]bool{get("", 2*idleLife): false})
	stays(map[string]bool{get(rand.Text(), time.Minute): true, get(rand.Text(), 2*time.Minute): true, get(rand.Text(), 3*time.Minute): false})
	stays(map[string]bool{get(strings.Repeat("in use", 100), 0): true})
}

func TestCopy(t *testing.T) {
	t.Parallel()
	ctx, to := t.Context(), open(t, testenv.StartNATS(t, 1).URL())
	from := must(sqlite.Open(ctx, t.TempDir(), 0))
	defer from.Close()
	for i := range 2000 {
		must(0, from.Append(ctx, store.Record{ID: fmt.Sprint(i), Code: strings.Repeat("#", i/1999*3*chunk)}))
	}
	for _, bucket := range store.Buckets {
		put(t, from, bucket, "a/b", 1)
	}
	put(t, to, store.Bans, "a/b", 2)
	must(from.PutBlob(ctx, "file-a", strings.NewReader("content")))
	for _, want := range []string{`{3 1 2000 [bans "a/b"]}`, `{0 0 0 [bans "a/b"]}`} {
		if got := fmt.Sprint(must(to.CopyFrom(ctx, from))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if !slices.Equal(ids(t, to), ids(t, from)) || *must(documents.Load[int](ctx, to, store.Bans, "a/b")) != 2 {
		t.Error("the records differ, or the cluster's own ban was replaced")
	}
}
