package runner

import (
	"testing"
	"testing/fstest"
)

func TestAChangeInASubPackageChangesTheHash(t *testing.T) {
	tree := func(content string) fstest.MapFS {
		return fstest.MapFS{"runner/mayfly/tables/sql.py": {Data: []byte(content)}}
	}
	if hashTree(tree("a")) == hashTree(tree("b")) {
		t.Error("two runners have one hash, so one would get the other's snapshot")
	}
}
