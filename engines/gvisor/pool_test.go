package gvisor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/docker/api/types/system"

	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
)

func TestARefillIsPutOffOnlyIfItWouldSlowAJobAndCanWait(t *testing.T) {
	cases := map[string]struct {
		processors  int
		jobs, ready int32
		want        time.Duration
	}{
		"one processor is free":      {processors: 2, jobs: 1, ready: 1, want: refillDelay},
		"many jobs fill the machine": {processors: 8, jobs: 7, ready: 1, want: refillDelay},
		"two processors are free":    {processors: 3, jobs: 1, ready: 1},
		"no job is running":          {processors: 1, jobs: 0, ready: 1},
		"the pool is empty":          {processors: 2, jobs: 1, ready: 0},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				daemon := &docker.Daemon{About: system.Info{NCPU: c.processors}}
				p := &pool{engine: &Engine{options: Options{CPUs: 1}, daemon: daemon, life: lifetime.New()}}
				p.engine.running.Store(c.jobs)
				p.ready.Store(c.ready)

				began := time.Now()
				p.letJobGoFirst()
				if got := time.Since(began); got != c.want {
					t.Errorf("it was put off for %v, want %v", got, c.want)
				}
			})
		})
	}
}
