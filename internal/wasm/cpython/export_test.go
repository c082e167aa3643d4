package cpython

import "testing"

// InstallIn makes the test's program one that has its runtimes installed in dir.
func InstallIn(t *testing.T, dir string) {
	t.Helper()
	before := installedDir
	installedDir = dir
	t.Cleanup(func() { installedDir = before })
}
