package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/image"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/internal/build/process"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const (
	recipeLabel   = "mayfly.recipe"
	packagesLabel = "mayfly.packages"
)

// requirement is a name with optional extras and versions: no option, path or URL.
var requirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?([<>=!~]=?[\w.*+!]+,?)*$`)

// ErrBadPackage is the cause of an error that a package's name is to blame for.
var ErrBadPackage = errors.New(`a package is a name with an optional version, such as "polars" or "polars==1.30.0"`)

// A Build is a request for the image.
type Build struct {
	Name     string
	Packages []string // to have besides the recipe's and those that the image already has
	Afresh   bool     // ignore the image that is there, and its packages
	Progress func(step string)
}

// BuildImage does nothing if the image is already as it should be.
func (d *Daemon) BuildImage(ctx context.Context, b Build) error {
	for _, name := range b.Packages {
		if !requirement.MatchString(name) {
			return fmt.Errorf("%q: %w", name, ErrBadPackage)
		}
	}
	recipe := cpython.HashFolder(assets.Recipes(), "image")
	sql, _ := fs.Glob(assets.Recipes(), "runtime/columns*")
	for _, name := range sql {
		source, _ := fs.ReadFile(assets.Recipes(), name)
		recipe = digest.Text(recipe + string(source))[:16]
	}
	if old, err := d.ImageInspect(ctx, b.Name); err == nil && old.Config != nil && !b.Afresh {
		had := strings.Fields(old.Config.Labels[packagesLabel])
		b.Packages = merged(had, b.Packages)
		if old.Config.Labels[recipeLabel] == recipe && slices.Equal(had, b.Packages) {
			return nil
		}
	}
	work, err := os.MkdirTemp("/var/tmp", "mayfly-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work+"/assets", assets.Recipes()); err != nil {
		return err
	}
	packages := strings.Join(b.Packages, " ")
	if !process.Exists("apt-get") {
		b.Progress("Building in Docker, since this machine has no apt-get")
		return process.Run(ctx, b.Progress, "docker", "--host", d.DaemonHost(), "build", "--tag", b.Name,
			"--label", recipeLabel+"="+recipe, "--label", packagesLabel+"="+packages, "--build-arg", "PACKAGES="+packages,
			"--file", work+"/assets/image/Dockerfile", work+"/assets")
	}
	if err := process.Run(ctx, b.Progress, "bash", append([]string{work + "/assets/image/build.sh", work}, b.Packages...)...); err != nil {
		return fmt.Errorf("building the image: %w", err)
	}
	b.Progress("Giving it to Docker")
	return d.load(ctx, filepath.Join(work, "root.tar"), b.Name,
		"ENV PATH=/usr/bin", fmt.Sprintf("LABEL %s=%q %s=%q", recipeLabel, recipe, packagesLabel, packages))
}

var projectName = regexp.MustCompile(`^[\w.-]+`)

// merged lets a newer requirement replace an older one for the same project.
func merged(older, newer []string) []string {
	all := slices.DeleteFunc(slices.Clone(older), func(old string) bool {
		return !requirement.MatchString(old) || slices.ContainsFunc(newer, func(n string) bool {
			return strings.EqualFold(projectName.FindString(n), projectName.FindString(old))
		})
	})
	return slices.Compact(slices.Sorted(slices.Values(append(all, newer...))))
}

func (d *Daemon) load(ctx context.Context, archive, name string, changes ...string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	reply, err := d.ImageImport(ctx, image.ImportSource{Source: file, SourceName: "-"}, name, image.ImportOptions{Changes: changes})
	if err != nil {
		return err
	}
	defer reply.Close()
	for messages := json.NewDecoder(reply); ; {
		var message struct{ Error string }
		if err := messages.Decode(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if message.Error != "" {
			return errors.New("importing the image: " + message.Error)
		}
	}
}

// RecipeModules returns the modules that the recipe's image has and the standard
// library does not, to say what an image would bring where there is none to ask.
func RecipeModules() []string {
	text, _ := fs.ReadFile(assets.Recipes(), "image/modules.txt")
	return strings.Fields(string(text))
}
