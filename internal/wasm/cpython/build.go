package cpython

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/internal/build/process"
)

// Build makes the runtime in dir, unless a sound one is there. Of several builds
// at once, in any processes, one does the work and the others wait for it.
func (k *Kind) Build(ctx context.Context, dir string, progress func(step string)) error {
	if err := k.Check(dir); !errors.Is(err, k.missing) {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("no folder for the runtime: %w; set runtime.dir", err)
	}
	lock := flock.New(filepath.Join(dir, k.name+".lock"))
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		progress("Waiting for another mayfly, which is building " + k.title)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("locking the runtime's folder: %w", err)
	}
	if k.Check(dir) == nil {
		return nil
	}
	switch {
	case process.Exists("apt-get"):
		return k.buildHere(ctx, dir, progress)
	case process.Exists("docker"):
		return k.buildInDocker(ctx, dir, progress)
	}
	return errors.New("building the runtime takes apt-get (Debian, Ubuntu) or Docker, and this machine has neither: " +
		"install Docker, or use \"mayfly setup --from ARCHIVE\" with a release archive")
}

// plainPath is what configure scripts and makefiles can live with.
var plainPath = regexp.MustCompile(`^[\w/.+-]+$`)

func (k *Kind) buildHere(ctx context.Context, dir string, progress func(string)) error {
	work := filepath.Join(dir, "build-"+k.Recipe())
	if !plainPath.MatchString(work) {
		var err error
		if work, err = os.MkdirTemp("/var/tmp", "mayfly-build-"); err != nil {
			return err
		}
		defer os.RemoveAll(work) // no later build could find it
	}
	_, err := os.Stat(work + "/done")
	resumed := err == nil
	err = k.runRecipe(ctx, work, progress)
	if err != nil && resumed && ctx.Err() == nil {
		progress("What an earlier build left is of no use: starting again")
		if err = os.RemoveAll(work); err == nil {
			err = k.runRecipe(ctx, work, progress)
		}
	}
	if err != nil {
		return fmt.Errorf("building %s: %w", k.title, err)
	}
	if err := k.Install(dir, work+"/"+k.name+".zip"); err != nil {
		return err
	}
	return os.RemoveAll(work)
}

func (k *Kind) runRecipe(ctx context.Context, work string, progress func(string)) error {
	if err := unpackRecipe(work + "/recipe"); err != nil {
		return err
	}
	return process.Run(ctx, progress, "bash", work+"/recipe/"+k.name+"/build.sh", work, work+"/"+k.name+".zip")
}

func (k *Kind) buildInDocker(ctx context.Context, dir string, progress func(string)) error {
	work, err := os.MkdirTemp(dir, "docker-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := unpackRecipe(work + "/recipe"); err != nil {
		return err
	}
	progress("Building in Docker, since this machine has no apt-get")
	folder := work + "/recipe/" + k.name
	sent := folder
	if k == Data { // its recipe uses the other
		sent = work + "/recipe"
	}
	err = process.Run(ctx, progress, "env", "DOCKER_BUILDKIT=1", "docker", "build", "--output", work, "--file", folder+"/Dockerfile", sent)
	if err != nil {
		return fmt.Errorf("building %s in Docker: %w", k.title, err)
	}
	return k.Install(dir, work+"/"+k.name+".zip")
}

// unpackRecipe writes the recipes into a folder.
func unpackRecipe(folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, assets.Recipes())
}
