package gvisor

import (
	"fmt"
	"io/fs"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/engines"
)

// This file has all the settings that stand between the code and the host.

const (
	// expiresLabel is the Unix time by which a container is gone, if all goes well.
	expiresLabel = "mayfly.expires"

	// leastMemory is what gVisor itself needs to start.
	leastMemory  = 48 << 20
	sharedMemory = 16 << 20
	maxOpenFiles = 4096
	pageSize     = 4096
)

// resources are the limits that are fixed when a container is made.
type resources struct {
	memory        int64
	writtenBytes  int64
	processes     int
	streamedBytes int64 // the size of /inputs; 0 if it is mounted
}

func (e *Engine) resourcesFor(limits engines.Limits, streamedBytes int64) resources {
	r := resources{memory: limits.Memory, writtenBytes: limits.WrittenBytes, processes: max(limits.Processes, 1)}
	if e.streams.Load() {
		r.streamedBytes = streamedBytes
	}
	return r
}

func (s *sandbox) config(o order) *container.Config {
	boot, _ := fs.ReadFile(assets.Runner(), "runner/boot.py") // It is embedded, so it cannot fail.
	cpus := strconv.Itoa(s.engine.options.CPUs)
	return &container.Config{
		Image:      s.engine.image,
		Entrypoint: []string{"python3", "-I", "-B", "-u", "-X", "utf8", "-X", "cpu_count=" + cpus, "-c", string(boot)},
		Cmd:        []string{fmt.Sprint(o.firstWait().Seconds()), cpus, o.preload},
		User:       "1000:1000",
		WorkingDir: "/mnt/data",
		Hostname:   "sandbox",
		Env:        []string{"HOME=/tmp"},

		// When mayfly goes, so does its end of stdin, and the supervisor exits.
		OpenStdin:    true,
		StdinOnce:    true,
		AttachStdin:  true,
		AttachStdout: true,
		AttachStderr: true,

		NetworkDisabled: true,
		Healthcheck:     &container.HealthConfig{Test: []string{"NONE"}},
		StopSignal:      "SIGKILL",
		Labels:          map[string]string{expiresLabel: strconv.FormatInt(s.expires.Unix(), 10)},
	}
}

func (s *sandbox) hostConfig() *container.HostConfig {
	host := &container.HostConfig{
		Runtime:    s.engine.runtime,
		AutoRemove: true,
		Init:       new(false),
		LogConfig:  container.LogConfig{Type: "none"},

		NetworkMode: "none",
		DNS:         []string{"127.0.0.1"},
		IpcMode:     "none",

		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		ReadonlyRootfs: true,
		Tmpfs: map[string]string{
			"/mnt/data": tmpfsOptions(s.writtenBytes),
			"/tmp":      tmpfsOptions(s.writtenBytes),
			"/dev/shm":  tmpfsOptions(sharedMemory),
		},
		Resources: s.dockerResources(),
	}
	if s.staging == "" {
		host.Tmpfs["/inputs"] = tmpfsOptions(s.streamedBytes)
	} else {
		host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: s.staging, Target: "/inputs", ReadOnly: true}}
	}
	return host
}

func tmpfsOptions(size int64) string {
	size = max(size, pageSize) // A size of 0 would mean no limit.
	return fmt.Sprintf("rw,noexec,nosuid,nodev,mode=0700,uid=1000,gid=1000,size=%d", size)
}

func (s *sandbox) dockerResources() container.Resources {
	e := s.engine
	memory := s.memory + s.streamedBytes + int64(s.footprint)

	// The supervisor is one more task.
	tasks := int64(1 + s.processes + e.options.Threads)
	// gVisor's own threads count against the cgroup, which kills the sandbox without a word. So the
	// cgroup's limit stands well behind the one that the code meets.
	cgroupTasks := 256 + 8*int64(e.daemon.About.NCPU) + 4*tasks

	return container.Resources{
		Memory:     memory,
		MemorySwap: memory, // It is the sum of memory and swap, so this allows no swap.
		NanoCPUs:   int64(e.options.CPUs) * 1e9,
		PidsLimit:  &cgroupTasks,
		Ulimits: []*container.Ulimit{
			{Name: "nproc", Soft: tasks, Hard: tasks},
			{Name: "nofile", Soft: maxOpenFiles, Hard: maxOpenFiles},
			{Name: "core"},
		},
	}
}
