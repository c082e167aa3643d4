package wasm

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
)

// scribble writes to the stack, to the snapshot's heap, and past it, also beyond what is overwritten.
const scribble = "secret = b'S' * 8_000_000; import json; len(json.dumps([[[[1]]]]))"

// dropSpares leaves the shared engine with no memory to recycle.
func dropSpares(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux recycles")
	}
	if shared.snapshot.file == nil || shared.snapshot.pages == nil {
		t.Fatal("the snapshot is not mapped, or the kernel does not say which pages were written")
	}
	shared.background.Wait()
	shared.snapshot.spares.discard()
}

func take(t *testing.T) sandbox {
	t.Helper()
	box, err := shared.takeSandbox(shared.snapshot, int(enginetest.Limits().Memory))
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// useSandbox returns one in which the code has run.
func useSandbox(t *testing.T, code string) sandbox {
	t.Helper()
	box := take(t)
	g, err := shared.newGuest(t.Context(), engines.Job{Code: code, Limits: enginetest.Limits()}, box)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := g.outcome(g.call("mayfly_enter"))
	if err != nil || outcome.Status != engines.Success {
		t.Fatalf("%+v, %v", outcome, err)
	}
	return box
}

func checkFresh(t *testing.T, box sandbox) {
	t.Helper()
	s := shared.snapshot
	want := make([]byte, s.size+16<<20)
	copy(want[s.start:], s.image)
	if !bytes.Equal(box.memory.reserved[:len(want)], want) {
		t.Error("something of the last run is left in the memory")
	}
	if size := int(box.module.Memory().Size()); size != s.size || box.memory.refused {
		t.Errorf("the memory has %d bytes for %d, and refused is %v", size, s.size, box.memory.refused)
	}
}

func TestARecycledMemoryIsTheSnapshot(t *testing.T) {
	ways := map[string]func(sandbox){
		"wiped between runs": func(used sandbox) {
			shared.recycle(shared.snapshot, used)
			shared.background.Wait()
		},
		"wiped by the next run": func(used sandbox) {
			used.closeInstance()
			shared.snapshot.spares.used <- used.memory
		},
	}
	for name, giveBack := range ways {
		t.Run(name, func(t *testing.T) {
			dropSpares(t)
			used := useSandbox(t, scribble+"\ntry: bytes(1 << 30)\nexcept MemoryError: pass")
			giveBack(used)
			next := take(t)
			defer next.discard()
			if &next.memory.reserved[0] != &used.memory.reserved[0] {
				t.Fatal("the memory was not kept")
			}
			if next.module == used.module || !used.module.IsClosed() {
				t.Error("the instance was kept")
			}
			checkFresh(t, next)
		})
	}
}

func TestAMemoryThatIsNotWipedIsNotKept(t *testing.T) {
	dropSpares(t)
	shared.recycle(shared.snapshot, useSandbox(t, "secret = b'S' * 50_000_000"))
	shared.background.Wait()
	next := take(t)
	defer next.discard()
	checkFresh(t, next)
}

func TestARecycledMemoryHasTheNewLimit(t *testing.T) {
	limits := []struct {
		memory int64
		want   engines.Status
	}{
		{memory: 64 << 20, want: engines.OutOfMemory},
		{memory: 128 << 20, want: engines.Success},
	}
	for _, limit := range limits {
		for _, earlier := range []int64{32 << 20, 256 << 20} {
			dropSpares(t)
			job := engines.Job{Code: "1", Limits: enginetest.Limits()}
			job.Limits.Memory = earlier
			if _, err := shared.Run(t.Context(), job); err != nil {
				t.Fatal(err)
			}
			shared.background.Wait()

			job.Code = "len(b'x' * (60 << 20))"
			job.Limits.Memory = limit.memory
			if o, err := shared.Run(t.Context(), job); err != nil || o.Status != limit.want {
				t.Errorf("with %d bytes after %d: got %s, %v", limit.memory, earlier, o.Status, err)
			}
		}
	}
}

func TestRunsAtOnceShareNoMemory(t *testing.T) {
	const code = "import json; json.marks = [*getattr(json, 'marks', []), %d]; sum(range(3000)); json.marks"
	var runs sync.WaitGroup
	for mark := range 8 {
		runs.Go(func() {
			job := engines.Job{Code: fmt.Sprintf(code, mark), Limits: enginetest.Limits()}
			for range 25 {
				o, err := shared.Run(t.Context(), job)
				if err != nil || o.Value == nil || o.Value.Text != fmt.Sprintf("[%d]", mark) {
					t.Errorf("run %d got %+v, %v", mark, o.Value, err)
				}
			}
		})
	}
	runs.Wait()
}
