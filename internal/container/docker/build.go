package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/image"

	"github.com/mayfly-sandbox/mayfly/internal/build/process"
	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
)

// A Build is a request for the image.
type Build struct {
	Name     string
	Packages []string // to have besides the recipe's and those that the image already has
	Afresh   bool     // ignore the image that is there, and its packages
	Progress func(step string)
}

// BuildImage builds the image, unless it is already as it should be.
func (d *Daemon) BuildImage(ctx context.Context, build Build) error {
	if err := checkPackages(build.Packages); err != nil {
		return err
	}
	if !build.Afresh {
		labels := d.imageLabels(ctx, build.Name)
		installed := strings.Fields(labels[packagesLabel])
		build.Packages = mergePackages(installed, build.Packages)
		if labels[recipeLabel] == recipe.Image.ID() && slices.Equal(installed, build.Packages) {
			return nil
		}
	}

	work, err := os.MkdirTemp("/var/tmp", "mayfly-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	recipes := filepath.Join(work, "recipes")
	if err := recipe.Unpack(recipes); err != nil {
		return err
	}
	if process.Exists("apt-get") {
		return d.buildHere(ctx, build, recipes, work)
	}
	return d.buildInDocker(ctx, build, recipes)
}

// buildHere runs the recipe on this machine, and sends the daemon the result.
func (d *Daemon) buildHere(ctx context.Context, build Build, recipes, work string) error {
	script := filepath.Join(recipes, recipe.Image.Folder, "build.sh")
	args := append([]string{script, work}, build.Packages...)
	if err := process.Run(ctx, build.Progress, "bash", args...); err != nil {
		return fmt.Errorf("building the image: %w", err)
	}

	build.Progress("Giving it to Docker")
	return d.importImage(ctx, filepath.Join(work, "root.tar"), build.Name,
		"ENV PATH=/usr/bin",
		fmt.Sprintf("LABEL %s=%q", recipeLabel, recipe.Image.ID()),
		fmt.Sprintf("LABEL %s=%q", packagesLabel, strings.Join(build.Packages, " ")))
}

// buildInDocker has the docker command run the recipe's Dockerfile.
func (d *Daemon) buildInDocker(ctx context.Context, build Build, recipes string) error {
	daemonFlag := "--host=" + d.DaemonHost()
	if d.contextName != "" {
		daemonFlag = "--context=" + d.contextName // it also has the certificates
	}
	packages := strings.Join(build.Packages, " ")

	build.Progress("Building in Docker, since this machine has no apt-get")
	return process.Run(ctx, build.Progress, "docker", daemonFlag, "build",
		"--tag", build.Name,
		"--label", recipeLabel+"="+recipe.Image.ID(),
		"--label", packagesLabel+"="+packages,
		"--build-arg", "PACKAGES="+packages,
		"--file", filepath.Join(recipes, recipe.Image.Folder, "Dockerfile"),
		recipes)
}

// importImage makes an image of a root file system. The changes are lines of a Dockerfile.
func (d *Daemon) importImage(ctx context.Context, archive, name string, changes ...string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	source := image.ImportSource{Source: file, SourceName: "-"}
	reply, err := d.ImageImport(ctx, source, name, image.ImportOptions{Changes: changes})
	if err != nil {
		return err
	}
	defer reply.Close()

	// The daemon reports a failure among its messages of progress, and not in the reply's status.
	messages := json.NewDecoder(reply)
	for {
		var message struct{ Error string }
		err := messages.Decode(&message)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.New("importing the image: " + message.Error)
		}
	}
}
