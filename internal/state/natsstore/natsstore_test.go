package natsstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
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

// openNew opens a store on a NATS server of its own.
func openNew(t *testing.T) *Store { return open(t, testenv.StartNATS(t, 1).URL()) }

// openSmall opens a store on a NATS server that has 2 MB for all its streams.
func openSmall(t *testing.T) *Store {
	conf := filepath.Join(t.TempDir(), "nats.conf")
	must(0, os.WriteFile(conf, []byte("jetstream { max_file_store: 2MB }"), 0o600))
	return open(t, testenv.StartNATS(t, 1, "--config", conf).URL())
}

func put(t *testing.T, s store.Store, bucket store.Bucket, key string, value int) {
	t.Helper()
	if err := documents.Put(t.Context(), s, bucket, key, &value); err != nil {
		t.Fatal(err)
	}
}

func recordIDs(t *testing.T, s store.Store) []string {
	var ids []string
	for record, err := range s.Records(t.Context(), store.Filter{}) {
		ids = append(ids, must(record, err).ID)
	}
	return ids
}

func TestSuite(t *testing.T) {
	for _, servers := range []int{1, 3} {
		t.Run(fmt.Sprint(servers, " servers"), func(t *testing.T) {
			t.Parallel()
			n := testenv.StartNATS(t, servers)
			first := open(t, n.URLs[0])
			storetest.Run(t, first, open(t, n.URLs[servers-1]))
			if replicas, err := first.Replicas(t.Context()); replicas != servers {
				t.Errorf("%d replicas, %v", replicas, err)
			}
		})
	}
}

func TestNATSsOwnClientReadsIt(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s := openNew(t)
	content := strings.Repeat("0123456789", 100_000)
	put(t, s, store.Bans, "a/b", 7)
	must(s.PutBlob(ctx, "x-y", strings.NewReader(content)))

	bans := must(s.trail.js.KeyValue(ctx, "test_bans"))
	if entry := must(bans.Get(ctx, "doc.YS8.=Yg")); string(entry.Value()) != `{"version":1,"value":7}` {
		t.Errorf("%s", entry.Value())
	}
	objects := must(s.trail.js.ObjectStore(ctx, "test_objects"))
	id := must(s.findBlob(ctx, "x-y")).Object
	if got := must(objects.GetString(ctx, id)); got != content {
		t.Errorf("%d bytes", len(got))
	}
}

func TestAWriteWhoseAnswerIsLostHappensOnce(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := testenv.StartNATS(t, 1).URL()
	wire := testenv.NewWire(t, url)
	s := open(t, wire.URL)
	direct := open(t, url)
	must(0, s.Prepare(ctx))

	wire.Deaf.Store(true)
	var writes sync.WaitGroup
	var swapErr, appendErr error
	writes.Go(func() { swapErr = s.Swap(ctx, store.Keys, store.Document{Key: "k", Value: []byte("1")}) })
	writes.Go(func() { appendErr = s.Append(ctx, store.Record{ID: "once"}) })
	arrived := testenv.Eventually(func() bool {
		return len(recordIDs(t, direct)) > 0 && must(direct.Get(ctx, store.Keys, "k")).Value != nil
	})
	wire.Cut()
	writes.Wait()

	ids := recordIDs(t, direct)
	if !arrived || swapErr != nil || appendErr != nil || len(ids) != 1 {
		t.Errorf("%v, %v, %v, %q", arrived, swapErr, appendErr, ids)
	}
}

func TestAListingMissesNothingThatMoves(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s := openNew(t)
	const count = 2*batchMessages + 1
	for i := range count {
		must(0, s.Swap(ctx, store.Files, store.Document{Key: fmt.Sprint(i), Value: []byte("1")}))
	}
	// This moves more documents to the end of the stream than the next batch can reach.
	rewrite := func() {
		for i := range batchMessages + 1 {
			document := must(s.Get(ctx, store.Files, fmt.Sprint(batchMessages+i)))
			must(0, s.Swap(ctx, store.Files, document))
		}
	}

	b := s.buckets[store.Files]
	seen := map[string]bool{}
	for m, err := range b.walk(ctx, b.root+">", 1) {
		seen[must(m, err).subject] = true
		if len(seen) == 1 {
			rewrite()
		}
	}
	if len(seen) != count {
		t.Errorf("%d of %d", len(seen), count)
	}

	// When no replica sends batches, the leader sends all.
	config := must(b.ensure(ctx))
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
	url := testenv.StartNATS(t, 1).URL()
	node := open(t, url)
	other := open(t, url)
	load := func(bucket store.Bucket) *int {
		return must(documents.Load[int](t.Context(), node.Recent(), bucket, "ana"))
	}
	if load(store.Keys) != nil || load(store.Bans) != nil {
		t.Fatal("there is one already")
	}

	put(t, other, store.Keys, "ana", 1)
	if load(store.Keys) == nil {
		t.Error("a new key does not work at once")
	}
	put(t, node.Recent(), store.Bans, "ana", 1)
	if load(store.Bans) == nil {
		t.Error("the node's own ban does not hold at once")
	}

	for _, bucket := range []store.Bucket{store.Keys, store.Bans} {
		load(bucket)
		put(t, other, bucket, "ana", 2)
		deadline := time.Now().Add(maxLag)
		for time.Now().Before(deadline) {
			load(bucket)
			time.Sleep(maxLag / 10)
		}
		if got := *load(bucket); got != 2 {
			t.Errorf("%s has %d", bucket, got)
		}
	}

	before := node.trail.conn.Stats().OutMsgs
	sent := func() uint64 { return node.trail.conn.Stats().OutMsgs - before }
	for range 1000 {
		load(store.Bans)
	}
	if count := sent(); count > 100 {
		t.Errorf("1,000 look-ups took %d messages", count)
	}
	if !testenv.Eventually(func() bool { return sent() > 10 }) {
		t.Error("it does not check ahead of the next look-up")
	}
}

func TestItIsRefusedWhileNATSIsAwayAndRecovers(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	n := testenv.StartNATS(t, 1)
	s := open(t, n.URL())
	put(t, s, store.Bans, "ana", 1)
	must(s.Recent().Get(ctx, store.Bans, "ana"))

	n.Kill()
	testenv.Eventually(s.trail.conn.Away)
	_, getErr := s.Recent().Get(ctx, store.Bans, "ana")
	_, putErr := s.PutBlob(ctx, "x", strings.NewReader("x"))
	swapErr := s.Swap(ctx, store.Bans, store.Document{Key: "refused", Value: []byte("1")})
	for _, err := range []error{getErr, putErr, swapErr, s.Check(ctx)} {
		if !errors.Is(err, store.ErrAway) || errors.Is(err, store.ErrMidway) {
			t.Error(err)
		}
	}

	// A record waits for NATS to come back, and the write that was refused is not made then.
	appended := make(chan error)
	go func() { appended <- s.Append(ctx, store.Record{ID: "owed"}) }()
	must(0, n.Servers[0].Start())
	if err := <-appended; err != nil {
		t.Error(err)
	}
	if bans := must(s.List(ctx, store.Bans, "")); len(bans) != 1 {
		t.Error(bans)
	}

	must(0, s.trail.js.DeleteStream(ctx, "KV_test_bans")) // as if its disk were lost
	put(t, s, store.Bans, "ana", 2)
}

func TestAnUploadTooLargeForNATSLeavesItsSpaceFree(t *testing.T) {
	t.Parallel()
	s := openSmall(t)
	_, err := s.PutBlob(t.Context(), "large", strings.NewReader(strings.Repeat("x", 3<<20)))
	if !errors.Is(err, store.ErrFull) {
		t.Error(err)
	}
	must(s.PutBlob(t.Context(), "small", strings.NewReader(strings.Repeat("x", 1<<20))))
}

func TestCheckFailsWhileNoRecordFits(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s := openSmall(t)
	checker := s.Recent().(store.Checker)
	must(0, s.Prepare(ctx))
	must(s.PutBlob(ctx, "ballast", strings.NewReader(strings.Repeat("x", 1<<20))))

	var err error
	for _, size := range []int{100 << 10, 100} {
		for err = nil; err == nil; {
			err = s.Append(ctx, store.Record{Code: strings.Repeat("#", size)})
		}
	}
	if checkErr := checker.Check(ctx); !errors.Is(err, store.ErrFull) || !errors.Is(checkErr, store.ErrFull) {
		t.Errorf("appending gives %v, and the check %v", err, checkErr)
	}

	records := len(recordIDs(t, s))
	must(0, s.objects.remove(ctx, must(s.findBlob(ctx, "ballast")).Object))
	if err := checker.Check(ctx); err != nil {
		t.Errorf("with space again: %v", err)
	}
	if now := len(recordIDs(t, s)); now != records {
		t.Errorf("there were %d records, and after the check there are %d", records, now)
	}
}

func TestStreamsOfOthersAreRefused(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s := openNew(t)
	newer := jetstream.StreamConfig{Name: "KV_test_keys", Metadata: map[string]string{formatKey: "2"}}
	must(s.trail.js.CreateStream(ctx, newer))
	must(s.trail.js.CreateStream(ctx, jetstream.StreamConfig{Name: "KV_test_bans"}))
	for bucket, want := range map[store.Bucket]string{store.Keys: "newer mayfly", store.Bans: "not mayfly's"} {
		if _, err := s.Get(ctx, bucket, "k"); err == nil || !strings.Contains(err.Error(), want) {
			t.Error(err)
		}
	}
}

func TestRetention(t *testing.T) {
	t.Parallel()
	s := openNew(t)
	must(0, s.Append(t.Context(), store.Record{ID: "old"}))
	brief := must(Open(s.trail.conn, Options{Retention: time.Nanosecond}))
	if len(recordIDs(t, brief)) != 1 {
		t.Fatal("a reader changed the retention")
	}
	must(0, brief.Prepare(t.Context()))
	if !testenv.Eventually(func() bool { return len(recordIDs(t, s)) == 0 }) {
		t.Error("the record stays")
	}
}

func TestObjectsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := testenv.StartNATS(t, 1).URL()
	s := open(t, url)
	for _, name := range []string{"kept", "kept", "deleted", "damaged"} {
		must(s.PutBlob(ctx, name, strings.NewReader(name)))
	}
	must(0, s.DeleteBlob(ctx, "deleted"))
	orphan := newMessage(s.objects.chunksSubject(newObjectID("killed")), nil)
	must(0, s.objects.publish(ctx, orphan, failInOutage))

	sweep := func(age time.Duration, want int) {
		t.Helper()
		must(0, s.sweep(ctx, age))
		if left := must(s.objects.all(ctx)); len(left) != want {
			t.Errorf("want %d: %q", want, left)
		}
	}
	sweep(time.Hour, 3)
	sweep(0, 2)

	damaged := must(s.findBlob(ctx, "damaged")).Object
	must(0, s.objects.purge(ctx, s.objects.chunksSubject(damaged)))
	other := open(t, url)
	if _, err := other.Blob(ctx, "damaged"); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Error(err)
	}
	if got := must(os.ReadFile(must(other.Blob(ctx, "kept")))); string(got) != "kept" {
		t.Errorf("%q", got)
	}
}

func TestCopy(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	to := openNew(t)
	from := must(sqlite.Open(ctx, t.TempDir(), 0))
	defer from.Close()
	for i := range 1999 {
		must(0, from.Append(ctx, store.Record{ID: fmt.Sprint(i)}))
	}
	must(0, from.Append(ctx, store.Record{ID: "long", Code: strings.Repeat("#", 3*chunkBytes)}))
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
	if !slices.Equal(recordIDs(t, to), recordIDs(t, from)) {
		t.Error("the records differ")
	}
	if ban := must(documents.Load[int](ctx, to, store.Bans, "a/b")); *ban != 2 {
		t.Error("the cluster's own ban was replaced")
	}
}
