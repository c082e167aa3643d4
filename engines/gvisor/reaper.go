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

// The pause between the reaper's rounds doubles from the first of these to the second.
const (
	shortestReapPause = time.Second
	longestReapPause  = 30 * time.Second
)

// keepReaping removes what any mayfly left behind. It looks often at first, since Docker may
// still be making a container for a process that has just died, and again after any failure.
func (e *Engine) keepReaping() {
	pause := shortestReapPause
	for {
		if answered := e.reap(); !answered {
			pause = shortestReapPause
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, longestReapPause)
		case <-e.unreaped:
			pause = shortestReapPause
		case <-e.life.Open.Done():
			return
		}
	}
}

// sandboxName matches the names that newSandbox makes. Its group is the time of expiry.
var sandboxName = regexp.MustCompile(`\bmayfly-(\d+)-[a-z2-7]{12}\b`)

func hasPassed(unixTime string) bool {
	seconds, err := strconv.ParseInt(unixTime, 10, 64)
	return err == nil && time.Now().Unix() > seconds
}

// reap makes one round, and reports whether Docker answered. What is locked and has not expired may be in use.
func (e *Engine) reap() bool {
	err := e.reapContainers()
	for _, dir := range []string{e.stagingRoot(), e.checkpointsDir(), e.watchDir, e.locksDir()} {
		if filepath.IsAbs(dir) {
			e.reapFiles(dir)
		}
	}
	return err == nil
}

func (e *Engine) reapContainers() error {
	// Close does not cut a round short, so that a short-lived process does its share.
	ctx, cancel := context.WithTimeout(context.Background(), dockerTimeout)
	defer cancel()
	ours := container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", expiresLabel))}
	found, err := e.daemon.ContainerList(ctx, ours)
	if err != nil {
		return err
	}

	for _, c := range found {
		name := sandboxName.FindString(strings.Join(c.Names, " "))
		leftBehind := hasPassed(c.Labels[expiresLabel]) || name != "" && e.abandoned(name)
		if !leftBehind {
			continue
		}
		if err := e.remove(ctx, c.ID); err == nil {
			e.options.Logger.Info("removed a container that was left behind", "id", c.ID)
		}
	}
	return nil
}

func (e *Engine) reapFiles(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())

		// A file for runsc-watched is named by its container's id, but has the container's name inside.
		text := entry.Name()
		if dir == e.watchDir && filepath.Ext(path) != "" {
			content, _ := os.ReadFile(path)
			text = string(content)
		}
		match := sandboxName.FindStringSubmatch(text)
		if match == nil {
			continue
		}

		// A lock's file stays until it expires, since its container may have yet to appear.
		if hasPassed(match[1]) || dir != e.locksDir() && e.abandoned(match[0]) {
			_ = os.RemoveAll(path)
		}
	}
}
