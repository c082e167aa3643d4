package docker

import (
	"context"
	"fmt"

	cerrdefs "github.com/containerd/errdefs"

	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
)

// An image that mayfly built says in these labels what it was built from.
const (
	recipeLabel   = "mayfly.recipe"
	packagesLabel = "mayfly.packages"
)

// ImageID returns the image that a name stands for now.
func (d *Daemon) ImageID(ctx context.Context, name string) (string, error) {
	image, err := d.ImageInspect(ctx, name)
	switch {
	case cerrdefs.IsNotFound(err):
		return "", fmt.Errorf(`there is no image %s: run "mayfly image build", which takes about 2 minutes`, name)
	case err != nil:
		return "", err
	case image.Config != nil && len(image.Config.Volumes) > 0:
		return "", fmt.Errorf("the image %s declares a volume, which the code could fill without limit", name)
	default:
		return image.ID, nil
	}
}

// ImageOutdated reports whether mayfly built the image from another recipe than this
// program's. Such an image works, but has the faults that the recipe has corrected since.
func (d *Daemon) ImageOutdated(ctx context.Context, name string) bool {
	recipeID := d.imageLabels(ctx, name)[recipeLabel]
	return recipeID != "" && recipeID != recipe.Image.ID()
}

// imageLabels returns nil if there is no such image.
func (d *Daemon) imageLabels(ctx context.Context, name string) map[string]string {
	image, err := d.ImageInspect(ctx, name)
	if err != nil || image.Config == nil {
		return nil
	}
	return image.Config.Labels
}
