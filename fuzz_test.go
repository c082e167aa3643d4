package mayfly_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A request from the network names no file of the host, and survives being passed on.
func FuzzRequest(f *testing.F) {
	f.Add(`{"code": "1", "stdin": "é", "timeout_ms": 1.5, "memory_bytes": 9,
		"user": "u", "notebook": "n", "engine": "wasm"}`)
	f.Add(`{"code": "", "timeout_ms": 1e300,
		"files": [{"name": "a", "text": "x"}, {"base64": "eA=="}, {"id": "file-1"}]}`)
	f.Add(`{"code": "", "files": [{"PATH": "a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var request, again mayfly.Request
		if err := request.UnmarshalJSON([]byte(text)); err != nil {
			helps := len(err.Error()) <= 1500 && !strings.Contains(err.Error(), "must be ,")
			if !errors.Is(err, mayfly.ErrInvalidRequest) || !helps {
				t.Fatalf("an error that does not help: %v", err)
			}
			return
		}
		passed, err := json.Marshal(request)
		if err != nil {
			t.Fatal(err)
		}
		err = again.UnmarshalJSON(passed) // which refuses a path
		if sameButForRounding(request.Timeout, again.Timeout) {
			again.Timeout = request.Timeout
		}
		if err != nil || !reflect.DeepEqual(again, request) {
			t.Fatalf("%+v became %+v: %v", request, again, err)
		}
	})
}

// sameButForRounding is for a duration that has gone by way of a float.
func sameButForRounding(before, after time.Duration) bool {
	tolerance := 1 + before.Abs()>>50
	return (after-before).Abs() <= tolerance && (after == 0) == (before == 0)
}

// contained runs a request, which must have a well-formed result with no secret in it.
func contained(t *testing.T, request mayfly.Request) *mayfly.Result {
	t.Helper()
	request.Memory = 64 << 20
	result, err := shared.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{result.Stdout, result.Stderr, result.Route.Reason}
	if e := result.Error; e != nil {
		texts = append(texts, e.Type, e.Message, e.Traceback)
	}
	if v := result.Value; v != nil {
		texts = append(texts, v.Text, string(v.JSON))
	}
	text := strings.Join(texts, "\n")
	_, err = json.Marshal(result)
	consistent := (result.Error == nil) == (result.Status == mayfly.StatusSuccess)
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, secret) || !consistent {
		t.Fatalf("%+v, %+v: %v", result, result.Error, err)
	}
	return result
}

// This reaches the C that outlines a syntax tree, and the screen behind it. No code upsets
// either, or hides an import that follows it.
func FuzzCode(f *testing.F) {
	f.Add("import os.path as p\nfrom . import x\nf = lambda a, /, *b, c=1, **d: f'{a!r:{c}}' if a else [*b][1:2]")
	f.Add("@d\nclass A[T](B, m=M):\n async def f(s):\n" +
		"  async with a as (b, c): yield {k: (v := k) async for k in s if k}")
	f.Add("match x:\n case [1, *r] | {'a': A(b=_), **k} if r: del x\n" +
		"try: raise E from e\nexcept* E as g: pass\ntype X = int")
	f.Add(fmt.Sprintf("getattr(__import__('o' + 's'), 'path'); import sys; sys.modules['a']; print(%q)", secret))
	f.Fuzz(func(t *testing.T, code string) {
		if !utf8.ValidString(code) {
			return
		}
		alone, err := shared.Explain(t.Context(), mayfly.Request{Code: code})
		if err != nil || alone.Error != nil && alone.Error.Type == "SystemError" {
			t.Fatalf("%+v: %v", alone, err)
		}
		followed, err := shared.Explain(t.Context(), mayfly.Request{Code: code + "\n\nimport pty"})
		if err != nil || followed.Verdict == mayfly.VerdictAllowed {
			t.Fatalf("%+v: %v", followed, err)
		}
		contained(t, mayfly.Request{Code: code, Timeout: 100 * time.Millisecond})
	})
}

const spelling = `import json, sys, urllib.parse as url
s = sys.stdin.buffer.read().decode()
quoted = [repr(s), ascii(s), repr(s.encode())[1:], repr(s + '"')[:-1], json.dumps(s), json.dumps(s, ensure_ascii=False)]
escaped = [url.quote(s), url.quote(s, safe=""), url.quote_plus(s)]
json.dump([each[1:-1] for each in quoted] + escaped, open("spellings", "w"))`

// However Python itself spells a secret, the sanitizer knows it.
func FuzzSpellings(f *testing.F) {
	f.Add("wJal/K7M+bPx Y=")
	f.Add("it's \"\x00\b\f\x7f\\")
	f.Add("ü\u00a0\u200b日本\U0001f511")
	f.Fuzz(func(t *testing.T, secret string) {
		if len(secret) < 6 || len(secret) > 1000 || !utf8.ValidString(secret) {
			return
		}
		if strings.Contains(secret, "<") || strings.ContainsFunc(secret, unassigned) {
			return
		}
		result := contained(t, mayfly.Request{Code: spelling, Stdin: secret})
		sanitizer := policy.NewSanitizer([]string{secret})
		var spellings []string
		if result.Error != nil || json.Unmarshal(result.Files[0].Data, &spellings) != nil {
			t.Fatalf("%+v, %+v", result, result.Error)
		}
		for _, spelt := range spellings {
			var clean strings.Builder
			w := sanitizer.Output(&clean)
			_, err := io.WriteString(w, spelt)
			if errors.Join(err, w.Close()) != nil || clean.String() != "<redacted>" {
				t.Errorf("%s became %s", spelt, &clean)
			}
		}
	})
}

// unassigned reports whether Go knows of no such character. Python may know it, and spell it differently.
func unassigned(r rune) bool {
	return r > 0x2000 && !unicode.IsPrint(r) && !unicode.In(r, unicode.Z, unicode.Cf, unicode.Co)
}

const asking = `import os
from mayfly import _host
words = open("asks", "rb").read().split(b"\1\1")
for name, request in zip(words[::2], words[1::2]):
    refusal, answer = _host.send(_host.ASK, name, request)
    print(refusal.decode(errors="replace"), flush=True)
os._exit(0)`

var smallCSV = mayfly.File{Name: "a.csv", Data: []byte("a,b\n1,x\n")}

var notebooks atomic.Int64

// newNotebook is deleted when the test ends.
func newNotebook(t *testing.T) string {
	name := fmt.Sprint("fuzz-", notebooks.Add(1))
	t.Cleanup(func() { _ = shared.DeleteNotebook(context.Background(), "", name) })
	return name
}

// Whatever a guest asks the host for, it learns nothing of the host from the refusal, and
// its notebook takes another step.
func FuzzAsk(f *testing.F) {
	pack := func(texts ...string) string {
		var fields [][]byte
		for _, text := range texts {
			fields = append(fields, []byte(text))
		}
		return string(frame.Pack(fields...))
	}
	for _, words := range [][]string{
		{
			"table", pack("a.csv", `{"header": false}`), "column", "0 1 3 0",
			"frame", pack("a.csv", ",", "[0]"), "column", "1 0 0 8",
			"columns", pack("a.csv", "{}", `["N"]`), "column", "2 1 0 0",
		},
		{
			"table", pack("a.csv", "{}"),
			"query", `{"sql": "select n + ? from t", "tables": {"t": [{"name": "n"}]}, ` +
				`"parameters": {"1": {"real": "inf"}}}`,
			"result", "",
		},
		{"parquet", pack("a.csv", `["n"]`), "upload", "PAR1", "parquet", pack("", "null")},
		{"upload", "a,b\n1,2\n", "table", pack("", "{}"), "column", "0 0 0 99", "wheel", "0"},
		{
			"restore", "", "keep", "x", "kept", "", "part", "00 0",
			"save", `{"variables": {"f": {"kind": "definition", "source": "def f(: 1"}}}`,
		},
		{"call", `add {"a":1}`, "call", "echo {}\nfail {}\ncrash {}", "call", `search {"from":1e9}`, "call", "add"},
		{"install", "six Not_Here", "install", "../x", "variables", ""},
		{"network", "name.invalid", "module", "scipy", "threads", "", "native", "", "screen", ""},
		{"display", pack("text/plain", "a"), "display", pack("a/b", ""), "display", "x"},
	} {
		f.Add(strings.Join(words, "\x01\x01"))
	}
	f.Fuzz(func(t *testing.T, asks string) {
		notebook := newNotebook(t)
		files := []mayfly.File{{Name: "asks", Data: []byte(asks)}, smallCSV}
		request := mayfly.Request{Code: asking, Files: files, Notebook: notebook, Bundles: true}
		request.Stream = func(mayfly.Event) {}
		request.Tools = newApplication().quickTools()
		result := contained(t, request)
		hostPath := os.TempDir() + "/mayfly-"
		if strings.Contains(result.Stdout, hostPath) && !strings.Contains(asks, hostPath) {
			t.Fatalf("it was told %q", result.Stdout)
		}
		next := contained(t, mayfly.Request{Code: "f = 6 * 7; f", Notebook: notebook})
		if next.Value == nil || next.Value.Text != "42" {
			t.Fatalf("the next step: %+v, %+v", next, next.Error)
		}
	})
}

const forging = `import json, os
from mayfly import _host
group = {"types": {"x": "list"}, "data": '[["x", %s]]' % open("data").read()}
_host.ask("save", json.dumps({"groups": [group]}).encode())
os._exit(0)`

// A step leaves forged data. Loading it has no effect on the next step but to give it a
// value, or to fail.
func FuzzNotebookData(f *testing.F) {
	const everything = `import collections as c, datetime as d, decimal, fractions, pathlib, re, mayfly
from mayfly._notebook import codec as _codec, codec_python
values = [
    [1, 2.5, None], {"a": (1, {2})}, b"x", bytearray(2), 1j, range(3),
    c.Counter("aab"), c.deque([1], 2), c.defaultdict(list), c.OrderedDict(a=1),
    d.datetime(2024, 1, 2, tzinfo=d.UTC), d.timedelta(1), decimal.Decimal("1.5"), fractions.Fraction(1, 3),
    pathlib.Path("a"), re.compile("a+"), mayfly.read_csv("a.csv"),
]
for value in values: print(_codec.Writer(None, {}).finish(_codec.Writer(None, {}).write(value)))`
	roomy := testConfig()
	roomy.Limits.Output = 1 << 20
	sandbox, err := mayfly.New(f.Context(), roomy)
	if err != nil {
		f.Fatal(err)
	}
	seeds, err := sandbox.Run(f.Context(), mayfly.Request{Code: everything, Files: []mayfly.File{smallCSV}})
	if err := errors.Join(err, sandbox.Close()); err != nil || seeds.Error != nil {
		f.Fatalf("%v: %+v", err, seeds)
	}
	for seed := range strings.Lines(seeds.Stdout + `["definition", "print"]` + "\n" + `["@", 0]`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		notebook := newNotebook(t)
		files := []mayfly.File{{Name: "data", Data: []byte(data)}}
		contained(t, mayfly.Request{Code: forging, Files: files, Notebook: notebook})

		const next = `import os
print(os.listdir('/tmp'), [name for name in vars(__builtins__) if name == 'x'])
try: x
except NameError: pass`
		result := contained(t, mayfly.Request{Code: next, Notebook: notebook, Timeout: 5 * time.Second})
		if result.Status == mayfly.StatusOutOfMemory || result.Status == mayfly.StatusTimeout {
			return
		}
		effects := len(result.Files) + len(result.Displays) + len(result.Notebook.Revived)
		if result.Status != mayfly.StatusSuccess || result.Stdout != "[] []\n" || effects > 0 {
			t.Fatalf("%+v, %+v", result, result.Error)
		}
	})
}
