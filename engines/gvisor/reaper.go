package gvisor

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
)

// keepReaping removes what any mayfly left behind. It looks often at first, since Docker may
// still be making a container for a process that has just died, and again after any failure.
func (e *Engine) keepReaping() {
	for pause := time.Second; ; pause = min(2*pause, grace) {
		if !e.reap() {
			pause = time.Second
		}
		select {
		case <-time.After(pause):
		case <-e.unreaped:
			pause = time.Second / 2
		case <-e.life.Open.Done():
			return
		}
	}
}

func past(unixTime string) bool {
	seconds, err := strconv.ParseInt(unixTime, 10, 64)
	return err == nil && time.Now().Unix() > seconds
}

// boxName matches what christen makes. Its group is the time of expiry.
var boxName = regexp.MustCompile(`\bmayfly-(\d+)-[a-z2-7]{12}\b`)

// reap reports whether Docker answered. What is held and has not expired may be in use.
func (e *Engine) reap() bool {
	ctx, cancel := context.WithTimeout(context.Background(), grace) // a short-lived process does its share
	defer cancel()
	found, err := e.daemon.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", expiresLabel))})
	for _, c := range found {
		name := boxName.FindString(strings.Join(c.Names, " "))
		if (past(c.Labels[expiresLabel]) || name != "" && e.abandoned(name)) && e.daemon.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true}) == nil {
			e.options.Logger.Info("removed a container that was left behind", "id", c.ID)
		}
	}
	for _, dir := range []string{e.stagingRoot(), e.watchDir, e.holdsDir()} {
		if !filepath.IsAbs(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path, text := filepath.Join(dir, entry.Name()), entry.Name()
			if dir == e.watchDir && filepath.Ext(path) == ".json" { // trace points, which name their socket
				content, _ := os.ReadFile(path)
				text = string(content)
			}
			// A hold stays until it expires, for a container that has yet to appear.
			if name := boxName.FindStringSubmatch(text); name != nil && (past(name[1]) || dir != e.holdsDir() && e.abandoned(name[0])) {
				_ = os.RemoveAll(path)
			}
		}
	}
	return err == nil
}
