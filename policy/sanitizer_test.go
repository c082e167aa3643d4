package policy_test

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/mayfly-sandbox/mayfly/policy"
)

var (
	secrets   = []string{"s3cr3t-value", "value-overlap", "two\nlines'ü"}
	sanitizer = policy.NewSanitizer(secrets)
	// Put together here, so that no scanner takes this file for a leak.
	filler = strings.Repeat("A1b2", 9)
	key    = "-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n" + filler + "\n-----END RSA PRIVATE KEY-----"
)

const frame = "  File \"<code>\", line 1, in <module>\n"

var removed = map[string]string{
	"No such file: '/home/a b/c.txt'":                       "No such file: '<path>'",
	"see /etc/passwd, /root. And (/var/log/x.log:12)":       "see <path>, <path>. And (<path>:12)",
	"/mnt/data/in/sales.csv and /mnt/data":                  "in/sales.csv and .",
	"'/mnt/data/../../etc/shadow'":                          "'<path>'",
	"/tmp/tmpab12/out.csv":                                  "<tmp>/out.csv",
	"/usr/lib/python3.13/json/decoder.py:3: Warning":        "json/decoder.py:3: Warning",
	"/usr/local/lib/python3.13/dist-packages/pandas/io.py":  "pandas/io.py",
	`C:\Users\me\x.csv, 'D:\\d\\e' \\server\share ~/.ssh/k`: `<path>, '<path>' <path> <path>`,
	"file:///etc/hosts //etc/hosts":                         "<path> <path>",
	`'one\n/etc/hosts'`:                                     `'one\n<path>'`,
	"path=/usr/bin:/bin >/dev/sda":                          "path=<path>:<path> ><path>",
	"AWS_REGION=eu-1 export DB_URL='a b' https_proxy=x":     "AWS_REGION=<redacted> export DB_URL='<redacted>' https_proxy=<redacted>",
	`{"api_key": "abc", 'DB_PASSWORD': 'x y'} password=pw`:  `{"api_key": "<redacted>", 'DB_PASSWORD': '<redacted>'} password=<redacted>`,
	"environ({'A': '}', 'B': 'c'}) after":                   "environ({<redacted>}) after",
	"ghp_" + filler + " sk-ant-" + filler:                   "<redacted> <redacted>",
	"AKIA" + strings.Repeat("A7", 8) + " xoxb-" + filler:    "<redacted> <redacted>",
	"Bearer " + filler + " eyJ" + filler + ".abcdef.gh":     "Bearer <redacted> <redacted>",
	"postgres://me:p@ss@db/x":                               "postgres://me:<redacted>@db/x",
	"before " + key + "\nafter":                             "before <redacted>\nafter",
	"a s3cr3t-value-overlap b":                              "a <redacted> b",
	`"two\nlines'\u00fc" two%0Alines%27%C3%BC`:              `"<redacted>" <redacted>`,
	"bad \xff\xc3": "bad \ufffd\ufffd",
	frame + "    open('/etc/x', N=1)\n    ~~~~^^^^\nE":                                frame + "    open('<path>', N=1)\nE",
	frame + "    API_TOKEN = 'abc'":                                                   frame + "    API_TOKEN = '<redacted>'",
	"  File \"/opt/runner/mayfly/_run.py\", line 5, in run\n    eval(part)\n" + frame: frame,
}

var kept = []string{
	"time data '1/2/2024' does not match format '%d/%m/%Y'",
	"unsupported operand type(s) for /: 'str' and 'int'; 3 / 4, a/b, x /n, (a)/b, 7 //2, N/A, km/h, and/or",
	"https://example.com/a/b?x=1 and data/in.csv and ./out/x.csv and ../y",
	"</b> <br/> '/' 100%/s 5it/s ±1/2 日本/東京",
	`invalid escape '\\d+' in 'a:\n'`,
	"assert N==3, X=1, sep=',', KeyError: 'TOKEN', task-runner-with-a-long-name, invalid token: 'x'",
	frame + "    MAX=10; ratio = a /b/c; f(token=tokens[0])\n    ~~~^^^\nZeroDivisionError: division by zero\n",
	"progress 1\rprogress 2\r\n",
}

func TestDiagnostics(t *testing.T) {
	for text, want := range removed {
		if got := sanitizer.Text(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
	for _, text := range kept {
		if got := sanitizer.Text(text); got != text {
			t.Errorf("%q\n became %q", text, got)
		}
	}
}

func through(open func(io.Writer) io.WriteCloser, text string, size func() int) string {
	var out strings.Builder
	w := open(&out)
	for text != "" {
		n := min(size(), len(text))
		_, _ = io.WriteString(w, text[:n])
		text = text[n:]
	}
	_ = w.Close()
	return out.String()
}

func whole() int { return 1 << 30 }

func TestOutputKeepsAllButSecrets(t *testing.T) {
	text := "/etc/passwd A_KEY=1 ghp_" + filler + "\r\n\x1b[0m <red"
	if got := through(sanitizer.Output, text+secrets[2]+"s3cr", whole); got != text+"<redacted>s3cr" {
		t.Errorf("got %q", got)
	}
}

func checkProperties(t interface{ Fatalf(string, ...any) }, text string, size func() int) {
	for name, open := range map[string]func(io.Writer) io.WriteCloser{"Output": sanitizer.Output, "Diagnostics": sanitizer.Diagnostics} {
		once := through(open, text, whole)
		if pieces := through(open, text, size); pieces != once {
			t.Fatalf("%s depends on the writes:\n%q\n%q", name, once, pieces)
		}
		if twice := through(open, once, whole); twice != once {
			t.Fatalf("%s is not idempotent:\n%q\n%q", name, once, twice)
		}
		for _, secret := range secrets {
			if strings.Contains(once, secret) || !utf8.ValidString(once) {
				t.Fatalf("%s left %q", name, once)
			}
		}
	}
}

func TestProperties(t *testing.T) {
	pieces := append(strings.Fields(`/ // /mnt/data/ /tmp/ /etc .. ' " \ = : KEY password < > <redacted> <tmp> s3cr3t- value -overlap é # ^^ | a 1 sk- Bearer environ({ } :// @ C:\ ~`),
		" ", "    ", "\n", "\r", "\xc3", "two\n", "lines'ü", filler, key[:40], key, frame, `  File "/opt/runner/x", line 1`, strings.Repeat(" /a/b", 3200))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24).Draw(t, "pieces"), "")
		size := rapid.IntRange(1, 9).Draw(t, "size")
		checkProperties(t, text, func() int { return size })
	})
}

// A line at the limit outgrows it when a mark takes the place of something shorter.
func TestALineThatOutgrowsTheLimit(t *testing.T) {
	const limit = 16 << 10
	for _, word := range []string{"A_KEY=hush", ";A_KEY=hush", " /hush/a", "password=hush", "s3cr3t-value"} {
		for short := range 12 {
			for _, count := range []int{1, limit / 20} {
				tail := strings.Repeat(word+" ", count-1) + word
				text := strings.Repeat(";", limit-len(tail)-short) + tail
				got := sanitizer.Text(text)
				if strings.Contains(got, "hush") || strings.Count(got, ";") < limit-len(tail)-short {
					t.Fatalf("%d of %q, %d short of the limit, became …%q", count, word, short, got[max(0, len(got)-60):])
				}
				checkProperties(t, text, func() int { return 1000 })
			}
		}
	}
}

func FuzzSanitizer(f *testing.F) {
	for text := range removed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkProperties(t, text, func() int { return 3 }) })
}

// The fuzzer would not come on a line of 16 KiB by itself.
func FuzzLongLines(f *testing.F) {
	f.Add(";", "A_KEY=x", uint8(0))
	f.Add("/a/b,", "password=x", uint8(3))
	f.Fuzz(func(t *testing.T, unit, tail string, short uint8) {
		if size := 16<<10 - len(tail) - int(short); unit != "" && size > 0 {
			checkProperties(t, strings.Repeat(unit, size/len(unit)+1)[:size]+tail, func() int { return 1000 })
		}
	})
}
