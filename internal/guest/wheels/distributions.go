package wheels

import (
	"archive/zip"
	"bytes"
	"regexp"
	"strings"
)

var separators = regexp.MustCompile(`[-_.]+`)

// Normalize returns the spelling by which pip compares the names of distributions.
func Normalize(distribution string) string {
	return separators.ReplaceAllString(strings.ToLower(distribution), "-")
}

// Distributions returns the normalized name by which pip knows each of the wheels.
func (s Set) Distributions() map[string]bool {
	names := map[string]bool{}
	for _, contents := range s {
		for _, content := range contents {
			names[distributionOf(content)] = true
		}
	}
	delete(names, "")
	return names
}

// distributionOf goes by the folder NAME-VERSION.dist-info. It returns nothing if there is none.
func distributionOf(wheel []byte) string {
	archive, err := zip.NewReader(bytes.NewReader(wheel), int64(len(wheel)))
	if err != nil {
		return ""
	}
	for _, file := range archive.File {
		folder, _, _ := strings.Cut(file.Name, "/")
		if strings.HasSuffix(folder, ".dist-info") {
			name, _, _ := strings.Cut(folder, "-")
			return Normalize(name)
		}
	}
	return ""
}
