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

	"github.com/mayfly-sandbox/mayfly/internal/build/process"
	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
)

// lockRetry is how often a build that waits for another asks for the lock.
const lockRetry = 200 * time.Millisecond

var errNoBuilder = errors.New("building the runtime takes apt-get (Debian, Ubuntu) or Docker, and this machine " +
	`has neither: install Docker, or use "mayfly setup --from ARCHIVE" with a release archive`)

// Build makes the runtime in dir, unless a sound one from the current recipe is there. Of
// several builds at once, in any processes, one does the work and the others wait for it.
func (k *Kind) Build(ctx context.Context, dir string, progress func(step string)) error {
	if needed, err := k.needsBuild(dir); !needed {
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
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return fmt.Errorf("locking the runtime's folder: %w", err)
	}
	// Whoever had the lock may have done the work.
	if needed, err := k.needsBuild(dir); !needed {
		return err
	}

	switch {
	case process.Exists("apt-get"):
		return k.buildHere(ctx, dir, progress)
	case process.Exists("docker"):
		return k.buildInDocker(ctx, dir, progress)
	default:
		return errNoBuilder
	}
}

// needsBuild reports whether the runtime is missing, damaged or outdated. An error is a
// fault that a build would not cure, such as a folder that cannot be read.
func (k *Kind) needsBuild(dir string) (bool, error) {
	if k.Outdated(dir) {
		return true, nil
	}
	err := k.Check(dir)
	if errors.Is(err, k.errMissing) {
		return true, nil
	}
	return false, err
}

// plainPath matches the paths that configure scripts and makefiles can live with.
var plainPath = regexp.MustCompile(`^[\w/.+-]+$`)

// buildHere runs the recipe on this machine. A build that fails or is interrupted leaves
// its work folder, for the next one to carry on from.
func (k *Kind) buildHere(ctx context.Context, dir string, progress func(string)) error {
	work := filepath.Join(dir, "build-"+k.Recipe())
	if !plainPath.MatchString(work) {
		temporary, err := os.MkdirTemp("/var/tmp", "mayfly-build-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temporary) // no later build could find it
		work = temporary
	}

	resumed := exists(filepath.Join(work, "done"))
	err := k.runRecipe(ctx, work, progress)
	if err != nil && resumed && ctx.Err() == nil {
		progress("What an earlier build left is of no use: starting again")
		if err := os.RemoveAll(work); err != nil {
			return fmt.Errorf("building %s: %w", k.title, err)
		}
		err = k.runRecipe(ctx, work, progress)
	}
	if err != nil {
		return fmt.Errorf("building %s: %w", k.title, err)
	}

	if err := k.Install(dir, k.builtArchive(work)); err != nil {
		return err
	}
	return os.RemoveAll(work)
}

func (k *Kind) runRecipe(ctx context.Context, work string, progress func(string)) error {
	recipes := filepath.Join(work, "recipes")
	if err := recipe.Unpack(recipes); err != nil {
		return err
	}
	script := filepath.Join(recipes, k.recipe.Folder, "build.sh")
	return process.Run(ctx, progress, "bash", script, work, k.builtArchive(work), k.Recipe())
}

func (k *Kind) buildInDocker(ctx context.Context, dir string, progress func(string)) error {
	work, err := os.MkdirTemp(dir, "docker-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	recipes := filepath.Join(work, "recipes")
	if err := recipe.Unpack(recipes); err != nil {
		return err
	}

	progress("Building in Docker, since this machine has no apt-get")
	err = process.Run(ctx, progress, "env", "DOCKER_BUILDKIT=1", "docker", "build",
		"--output", work,
		"--build-arg", "RECIPE_ID="+k.Recipe(),
		"--file", filepath.Join(recipes, k.recipe.Folder, "Dockerfile"),
		recipes)
	if err != nil {
		return fmt.Errorf("building %s in Docker: %w", k.title, err)
	}
	return k.Install(dir, k.builtArchive(work))
}

// builtArchive is where a recipe leaves its result.
func (k *Kind) builtArchive(work string) string { return filepath.Join(work, k.name+".zip") }
