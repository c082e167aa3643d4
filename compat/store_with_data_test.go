//go:build compat && data

package compat

import "testing"

// The file's name sorts after store_test.go, so that with -record the fixtures are written before this reads them.

func TestDataStoredFrame(t *testing.T) {
	stores := map[string]func(*testing.T) *install{"embedded": releasedStore, "cluster": releasedCluster}
	for name, open := range stores {
		t.Run(name, func(t *testing.T) {
			checkPrinted(open(t).serve().as(appSecret), []printed{
				{
					"frame.to_csv()",
					",region,units,price,day\n" +
						"a,north,3,1.5,2024-01-01\n" +
						"b,south,4,2.25,2024-01-02\n" +
						"c,north,5,,2024-01-03\n",
				},
				{"[dtype.kind for dtype in frame.dtypes]", "['O', 'i', 'f', 'M']"},
				{"list(frame.region.cat.categories)", "['north', 'south']"},
				{"matrix.tolist(), matrix.dtype", "[[0, 1, 2], [3, 4, 5]] int16"},
			})
		})
	}
}
