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

	lock := flock.New(filepath.Join(dir, k.name+"-"+k.Recipe()+".lock"))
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
		return k.runRecipe(ctx, dir, k.buildHere, progress)
	case process.Exists("docker"):
		return k.runRecipe(ctx, dir, k.buildInDocker, progress)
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

// storeIn returns the folder in which builds keep their packages. runtime/store.sh describes it.
func storeIn(dir string) string { return filepath.Join(dir, "build") }

// runRecipe builds the runtime and installs it. A build that fails or is interrupted leaves its
// packages in the store, for the next one to carry on from.
func (k *Kind) runRecipe(ctx context.Context, dir string, run builder, progress func(string)) error {
	work, err := os.MkdirTemp(dir, "recipes-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := recipe.Unpack(work); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(work, planFile), []byte(k.recipe.Plan()), 0o600); err != nil {
		return err
	}

	if err := run(ctx, dir, work, progress); err != nil {
		return fmt.Errorf("building %s: %w", k.title, err)
	}
	return k.Install(dir, filepath.Join(work, builtFile))
}

// A builder is given a copy of the recipes with planFile in it, and leaves builtFile there.
type builder func(ctx context.Context, dir, recipes string, progress func(string)) error

const (
	planFile  = "plan"
	builtFile = "built.zip"
)

func (k *Kind) buildHere(ctx context.Context, dir, recipes string, progress func(string)) error {
	store := storeIn(dir)
	if !plainPath.MatchString(store) {
		// The build runs programs from the store, so its name must not be one that another user could take first.
		temporary, err := os.MkdirTemp("/var/tmp", "mayfly-build-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temporary) // no later build could find it
		store = temporary
	}
	return process.Run(ctx, progress, "bash", filepath.Join(recipes, "runtime", "build.sh"),
		store, filepath.Join(recipes, planFile), filepath.Join(recipes, builtFile), k.name, k.Recipe())
}

func (k *Kind) buildInDocker(ctx context.Context, _, recipes string, progress func(string)) error {
	progress("Building in Docker, since this machine has no apt-get")
	return process.Run(ctx, progress, "env", "DOCKER_BUILDKIT=1", "docker", "build",
		"--output", recipes,
		"--build-arg", "NAME="+k.name,
		"--build-arg", "RECIPE_ID="+k.Recipe(),
		"--file", filepath.Join(recipes, "runtime", "Dockerfile"),
		recipes)
}
