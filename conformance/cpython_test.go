//go:build conformance

package conformance

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
)

var cpythonModules = strings.Fields(`
	abc array ast base64 binascii bisect bool bz2 calendar cmath codeccallbacks
	codecencodings_cn codecencodings_jp codecencodings_kr codecs collections complex configparser contextlib copy
	coroutines csv dataclasses decimal defaultdict deque descr dict dictviews difflib enum enumerate exception_group
	fileio float fnmatch format fractions functools generators genericalias glob graphlib gzip hash hashlib heapq hmac html
	htmlparser index int ipaddress iter itertools json list listcomps long lzma math memoryio memoryview operator ordered_dict
	pathlib patma pickle pprint pyexpat random range re secrets set shlex shutil slice sort sqlite3 statistics str strftime string
	strptime struct tarfile tempfile textwrap time tomllib tuple typing unicodedata urlparse uuid weakref with xml_etree zipfile zlib zoneinfo`)

// A tally is what a test driver in the guest reports.
type tally struct {
	Passed, Skipped int
	Failures        map[string]string
}

// scores adds tallies up, and holds them against the expected failures.
type scores struct {
	sync.Mutex
	expected
	passed, skipped, failed int
}

func (s *scores) add(t *testing.T, outcome engines.Outcome, err error) {
	var got tally
	if err != nil || outcome.Value == nil || json.Unmarshal(outcome.Value.JSON, &got) != nil || got.Passed == 0 {
		t.Fatalf("%s: %+v, %.500v, %v", outcome.Status, outcome.Exception, outcome.Value, err)
	}
	s.Lock()
	defer s.Unlock()
	s.passed, s.skipped, s.failed = s.passed+got.Passed, s.skipped+got.Skipped, s.failed+len(got.Failures)
	for id, why := range got.Failures {
		if !s.covers(id) {
			t.Errorf("%s: %s", id, why)
		}
	}
}

func (s *scores) report(t *testing.T) {
	s.checkAllFailed(t)
	t.Logf("%d tests pass, %d skip themselves, and %d fail", s.passed, s.skipped, s.failed)
}

func inputsFrom(files fs.FS) (inputs []engines.Input) {
	must(0, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content := must(fs.ReadFile(files, name))
			inputs = append(inputs, engines.Input{Name: name, Size: int64(len(content)), Content: bytes.NewReader(content)})
		}
		return err
	}))
	return inputs
}

var roomy = engines.Limits{Time: 20 * time.Minute, Memory: 2 << 30, WrittenBytes: 1 << 30, WrittenFiles: 100_000, Value: 16 << 20}

func TestCPython(t *testing.T) {
	engine := must(wasm.New(t.Context(), wasm.Options{}))
	s := &scores{expected: readExpected("cpython_failures.txt")}
	t.Cleanup(func() {
		s.report(t)
		t.Logf("in %d modules", len(cpythonModules))
		_ = engine.Close()
	})
	driver, suite := string(must(os.ReadFile("testdata/cpython.py"))), inputsFrom(os.DirFS(*pythonDir+"/Lib"))
	for _, module := range cpythonModules {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			outcome, err := engine.Run(t.Context(), engines.Job{Code: driver, Stdin: strings.NewReader(module), Inputs: suite, Limits: roomy})
			s.add(t, outcome, err)
		})
	}
}
