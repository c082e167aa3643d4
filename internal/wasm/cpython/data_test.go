package cpython_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/assets"
)

func TestBothEnginesHaveTheSameVersions(t *testing.T) {
	lock, _ := fs.ReadFile(assets.Recipes(), "data/sources.lock")
	image, _ := fs.ReadFile(assets.Recipes(), "image/requirements.txt")
	suites, _ := os.ReadFile("../../../conformance/requirements.txt")
	pins := regexp.MustCompile(`sdist:(\w+==\S+)`).FindAllStringSubmatch(string(lock), -1)
	if len(pins) != 2 {
		t.Fatalf("the lock pins %q", pins)
	}
	for _, pin := range pins {
		if !strings.Contains(string(image), "\n"+pin[1]+" ") || !strings.Contains(string(suites), "\n"+pin[1]+"\n") {
			t.Errorf("the data runtime has %s, but the image or the test suites do not", pin[1])
		}
	}
}
