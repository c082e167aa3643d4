package gvisor

import (
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

const (
	// expiresLabel is the Unix time by which a container is gone, if all goes well.
	expiresLabel = "mayfly.expires"

	leastMemory  = 48 << 20 // in less, gVisor itself does not start
	sharedMemory = 16 << 20
	page         = 4096
)

// A shape is what is fixed when a container is made.
type shape struct {
	memory, writtenBytes int64
	processes            int
	streamed             int64 // room for inputs; 0 if they are mounted
}

// settings are all that stands between the code and the host.
func (e *Engine) settings(c *box, lifetime time.Duration, preload []string) (*container.Config, *container.HostConfig) {
	boot, _ := fs.ReadFile(assets.Runner(), "runner/boot.py") // it is embedded
	cpus := strconv.Itoa(e.options.CPUs)
	config := &container.Config{
		Image:      e.image,
		Entrypoint: []string{"python3", "-I", "-B", "-u", "-X", "utf8", "-X", "cpu_count=" + cpus, "-c", string(boot)},
		Cmd:        append([]string{fmt.Sprint(lifetime.Seconds()), cpus}, preload...),
		User:       "1000:1000", WorkingDir: "/mnt/data", Hostname: "sandbox", Env: []string{"HOME=/tmp"},

		// When mayfly goes, so does its end of stdin, and the supervisor exits.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,

		NetworkDisabled: true,
		Healthcheck:     &container.HealthConfig{Test: []string{"NONE"}},
		StopSignal:      "SIGKILL",
		Labels:          map[string]string{expiresLabel: strconv.FormatInt(c.expires.Unix(), 10)},
	}
	tmpfs := func(size int64) string {
		return fmt.Sprintf("rw,noexec,nosuid,nodev,mode=0700,uid=1000,gid=1000,size=%d", max(size, page)) // 0 would be no limit
	}
	// The supervisor is one more task. gVisor's own threads count against the cgroup,
	// which kills the sandbox without a word, so that cap stands well behind the other.
	tasks := int64(1 + c.processes + e.options.Threads)
	host := &container.HostConfig{
		Runtime: docker.Runtime, AutoRemove: true, Init: new(false), LogConfig: container.LogConfig{Type: "none"},
		NetworkMode: "none", DNS: []string{"127.0.0.1"}, IpcMode: "none",
		CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"}, ReadonlyRootfs: true,
		Tmpfs: map[string]string{"/mnt/data": tmpfs(c.writtenBytes), "/tmp": tmpfs(c.writtenBytes), "/dev/shm": tmpfs(sharedMemory)},
		Resources: container.Resources{
			Memory: c.memory + c.streamed, MemorySwap: c.memory + c.streamed, NanoCPUs: int64(e.options.CPUs) * 1e9,
			PidsLimit: new(256 + 8*int64(e.daemon.About.NCPU) + 4*tasks),
			Ulimits:   []*container.Ulimit{{Name: "nproc", Soft: tasks, Hard: tasks}, {Name: "nofile", Soft: 4096, Hard: 4096}, {Name: "core"}},
		},
	}
	if c.staging == "" {
		host.Tmpfs["/inputs"] = tmpfs(c.streamed)
	} else {
		host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: c.staging, Target: "/inputs", ReadOnly: true}}
	}
	return config, host
}
