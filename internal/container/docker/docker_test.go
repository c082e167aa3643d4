package docker

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
)

func withRunsc(args ...string) map[string]system.RuntimeWithStatus {
	return map[string]system.RuntimeWithStatus{Runtime: {Runtime: system.Runtime{Args: args}}}
}

func TestEachMissingFeatureIsNamed(t *testing.T) {
	for want, disable := range map[string]func(*system.Info){
		"no runtime named runsc": func(about *system.Info) { about.Runtimes = nil },
		"the memory cgroup":      func(about *system.Info) { about.MemoryLimit = false },
		"the cpu cgroup":         func(about *system.Info) { about.CPUCfsQuota = false },
		"the pids cgroup":        func(about *system.Info) { about.PidsLimit = false },
	} {
		daemon := Daemon{About: system.Info{
			Runtimes:    withRunsc(),
			MemoryLimit: true,
			CPUCfsQuota: true,
			PidsLimit:   true,
		}}
		disable(&daemon.About)
		if reasons := daemon.MissingFeatures(); len(reasons) != 1 || !strings.Contains(reasons[0].Error(), want) {
			t.Errorf("want %q, got %v", want, errors.Join(reasons...))
		}
	}
}

func TestWatchDir(t *testing.T) {
	const local = "unix:///nonexistent/docker.sock"
	dir := t.TempDir()
	for _, c := range []struct {
		host string
		args []string
		want string
	}{
		{host: local, args: []string{"--mayfly-watch=" + dir, "runsc"}, want: dir},
		{host: local, want: "does not start through runsc-watched"},
		{host: local, args: []string{"--debug", "--mayfly-watch=" + dir}, want: "does not start through runsc-watched"},
		{host: local, args: []string{"--mayfly-watch=/nonexistent"}, want: "cannot be written"},
		{host: "tcp://nonexistent.invalid:1", args: []string{"--mayfly-watch=" + dir}, want: "on another machine"},
	} {
		unconnected, err := client.NewClientWithOpts(client.WithHost(c.host))
		check(t, err)
		daemon := Daemon{Client: unconnected, About: system.Info{Runtimes: withRunsc(c.args...)}}
		got, err := daemon.WatchDir()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.host, c.args, got, c.want)
		}
	}
}

func TestARestoreNeedsItsFlagAndAWrapperThatTakesTheRequest(t *testing.T) {
	dir := t.TempDir()
	unconnected, err := client.NewClientWithOpts(client.WithHost("unix:///nonexistent/docker.sock"))
	check(t, err)
	daemon := Daemon{Client: unconnected, About: system.Info{Runtimes: withRunsc("--mayfly-watch="+dir, "runsc")}}
	if err := daemon.CanRestore(); err == nil || !strings.Contains(err.Error(), "--mayfly-restore") {
		t.Errorf("without the flag: %v", err)
	}
	daemon.About.Runtimes = withRunsc("--mayfly-watch="+dir, "--mayfly-restore", "runsc")
	check(t, daemon.CanRestore())

	ignore := func() error { return nil }
	for folder, want := range map[string]string{"/a": "did not restore", "a": "absolute path", "/a\nb": "one line"} {
		err := daemon.withRequest(Checkpoint{ID: "id", Name: "name", Folder: folder}, "restore", ignore)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", folder, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
