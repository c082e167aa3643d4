package recipe

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var lockedPackage = regexp.MustCompile(`(?m) (?:pip|sdist):(\w+==\S+)$`)

func TestBothEnginesHaveTheSameVersions(t *testing.T) {
	files := recipeFiles(t)
	image := string(files["image/requirements.txt"].Data)
	suites, err := os.ReadFile("../../../conformance/requirements.txt")
	check(t, err)

	dataPins := lockedPackage.FindAllStringSubmatch(string(files["data/sources.lock"].Data), -1)
	if len(dataPins) != 2 {
		t.Fatalf("the lock pins %q", dataPins)
	}
	for _, pin := range dataPins {
		if !strings.Contains(image, "\n"+pin[1]+" ") || !strings.Contains(string(suites), "\n"+pin[1]+"\n") {
			t.Errorf("the data runtime has %s, but the image or the test suites do not", pin[1])
		}
	}

	basePins := lockedPackage.FindAllStringSubmatch(string(files["base/sources.lock"].Data), -1)
	if len(basePins) == 0 {
		t.Fatal("the base's lock pins no package")
	}
	for _, pin := range basePins {
		if !strings.Contains(image, "\n"+strings.ReplaceAll(pin[1], "_", "-")+" ") {
			t.Errorf("the runtimes have %s, but the image does not", pin[1])
		}
	}
}

func TestPandasIsGivenItsOwnVersion(t *testing.T) {
	files := recipeFiles(t)
	version := regexp.MustCompile(`sdist:pandas==(\S+)`).FindSubmatch(files["data/sources.lock"].Data)[1]
	patch := string(files["data/patches/pandas/02-fixed-version.patch"].Data)
	if !strings.Contains(patch, "version: '"+string(version)+"'") {
		t.Errorf("the lock has pandas %s, and the patch says:\n%s", version, patch)
	}
}

// Mirrors drop a binary package when a point release replaces it.
func TestNoBinaryPackageIsPinned(t *testing.T) {
	for name, file := range recipeFiles(t) {
		if strings.HasSuffix(name, ".lock") && strings.Contains(string(file.Data), ".deb\n") {
			t.Errorf("%s pins a .deb: take it from the signed index instead", name)
		}
	}
}
