//go:build conformance && data

package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These leave out the tests of threads and of HTTP, and those that are doctests.
var lxmlSuites = []suite{
	{
		"tests/test_etree.py", "tests/test_elementpath.py", "tests/test_io.py", "tests/test_unicode.py",
		"tests/test_incremental_xmlfile.py", "tests/test_errors.py", "tests/test_sax.py",
	},
	{
		"tests/test_htmlparser.py", "tests/test_x[mps]*.py", "tests/test_objectify.py", "tests/test_dtd.py",
		"tests/test_relaxng.py", "tests/test_*schematron.py", "tests/test_classlookup.py", "tests/test_nsclasses.py",
	},
}

func TestDataLxml(t *testing.T) {
	source := os.DirFS(filepath.Join(*pythonDir, "src", "lxml", "src"))
	tests := readInputs(source, func(name string) bool {
		return strings.HasPrefix(name, "lxml/tests/") || name == "lxml/__init__.py"
	})
	runSuitesFrom(t, source, "lxml", "lxml", lxmlSuites, tests...)
}
