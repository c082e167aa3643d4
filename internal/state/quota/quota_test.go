package quota_test

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/quota"
)

func TestProcessesKeepTheLimitAndSeldomCount(t *testing.T) {
	const limit = 10000
	var processes [4]quota.Counter
	var made, counted int
	count := func() (int, error) {
		counted++
		return made, nil
	}

	for turn := range 2 * limit {
		has, ok, err := processes[turn%len(processes)].Admit("ana", limit, count)
		if err != nil {
			t.Fatal(err)
		}
		if !ok {
			if has != limit || counted > limit/50 {
				t.Fatalf("refused at %d, after %d counts", has, counted)
			}
			return
		}
		made++
	}
	t.Fatal("nothing was refused")
}
