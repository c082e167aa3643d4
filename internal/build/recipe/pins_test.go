package recipe

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var lockedPackage = regexp.MustCompile(`(?m) (?:pip|sdist):(\w+==\S+)$`)

// normalized spells a requirement as pip's lists do.
func normalized(requirement string) string {
	return strings.ToLower(strings.ReplaceAll(requirement, "_", "-"))
}

// buildTools are in the locks only to compile other packages.
var buildTools = regexp.MustCompile(`^(pybind11|cppy)==`)

func TestBothEnginesHaveTheSameVersions(t *testing.T) {
	files := recipeFiles(t)
	image := "\n" + string(files["image/requirements.txt"].Data)
	suites, err := os.ReadFile("../../../conformance/requirements.txt")
	check(t, err)

	count := 0
	for name, file := range files {
		if path.Base(name) != "sources.lock" {
			continue
		}
		for _, match := range lockedPackage.FindAllStringSubmatch(string(file.Data), -1) {
			count++
			pin := normalized(match[1])
			if !strings.Contains(image, "\n"+pin+" ") && !buildTools.MatchString(pin) {
				t.Errorf("%s has %s, but the image does not", name, pin)
			}
			library, _, _ := strings.Cut(pin, "==")
			hasSuite := strings.Contains(string(suites), "\n"+library+"==")
			if hasSuite && !strings.Contains(string(suites), "\n"+pin+"\n") {
				t.Errorf("%s has %s, but the test suites are of another version", name, pin)
			}
		}
	}
	if count == 0 {
		t.Fatal("no lock pins a package")
	}
}

func TestPandasIsGivenItsOwnVersion(t *testing.T) {
	files := recipeFiles(t)
	version := regexp.MustCompile(`sdist:pandas==(\S+)`).FindSubmatch(files["packages/pandas/sources.lock"].Data)[1]
	patch := string(files["packages/pandas/patches/02-fixed-version.patch"].Data)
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
