//go:build conformance

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
)

var cpythonModules = strings.Fields(`
	abc array ast base64 binascii bisect bool bz2 calendar cmath codeccallbacks codecencodings_cn codecencodings_jp
	codecencodings_kr codecs collections complex configparser contextlib copy coroutines csv dataclasses decimal
	defaultdict deque descr dict dictviews difflib enum enumerate exception_group fileio float fnmatch format
	fractions functools generators genericalias glob graphlib gzip hash hashlib heapq hmac html htmlparser index int
	ipaddress iter itertools json list listcomps long lzma math memoryio memoryview operator ordered_dict pathlib
	patma pickle pprint pyexpat random range re secrets set shlex shutil slice sort sqlite3 statistics str strftime
	string strptime struct tarfile tempfile textwrap time tomllib tuple typing unicodedata urlparse uuid weakref
	with xml_etree zipfile zlib zoneinfo`)

func TestCPython(t *testing.T) {
	engine := must(wasm.New(t.Context(), wasm.Options{}))
	total := &scores{expected: readExpectedFailures("cpython_failures.txt")}
	t.Cleanup(func() {
		total.report(t)
		t.Logf("in %d modules", len(cpythonModules))
		_ = engine.Close()
	})
	driver := readFile("testdata/cpython.py")
	suite := readInputs(os.DirFS(filepath.Join(*pythonDir, "Lib")), func(string) bool { return true })

	for _, module := range cpythonModules {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			job := engines.Job{Code: driver, Stdin: strings.NewReader(module), Inputs: suite, Limits: suiteLimits}
			outcome, err := engine.Run(t.Context(), job)
			if err != nil || outcome.Value == nil {
				t.Fatalf("%s: %+v, %v", outcome.Status, outcome.Exception, err)
			}

			var got tally
			if err := json.Unmarshal(outcome.Value.JSON, &got); err != nil {
				t.Fatalf("%v in %.500v", err, outcome.Value)
			}
			total.add(t, got)
		})
	}
}
