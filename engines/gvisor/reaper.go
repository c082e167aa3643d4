package gvisor

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
)

// keepReaping removes what any mayfly left behind. What has not expired may be in use.
func (e *Engine) keepReaping() {
	for {
		e.reap()
		select {
		case <-time.After(grace):
		case <-e.open.Done():
			return
		}
	}
}

func past(unixTime string) bool {
	seconds, err := strconv.ParseInt(unixTime, 10, 64)
	return err == nil && time.Now().Unix() > seconds
}

func (e *Engine) reap() {
	ctx, cancel := context.WithTimeout(context.Background(), grace) // a short-lived process does its share
	defer cancel()
	found, _ := e.daemon.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", expiresLabel))})
	for _, c := range found {
		if past(c.Labels[expiresLabel]) && e.daemon.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true}) == nil {
			e.options.Logger.Info("removed a container that was left behind", "id", c.ID)
			if e.watchDir != "" {
				_ = os.Remove(filepath.Join(e.watchDir, c.ID+".json"))
			}
		}
	}
	for _, dir := range []string{e.stagingRoot(), e.watchDir} {
		if !filepath.IsAbs(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if parts := strings.Split(entry.Name(), "-"); len(parts) == 3 && parts[0] == "mayfly" && past(parts[1]) {
				_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
