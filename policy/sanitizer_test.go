package policy_test

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/mayfly-sandbox/mayfly/policy"
)

const (
	frame     = "  File \"<code>\", line 1, in <module>\n"
	lineLimit = 16 << 10
	oneWrite  = 1 << 30 // a size of write that no text reaches
)

var (
	secrets   = []string{"s3cr3t-value", "value-overlap", "two\nlines'ü"}
	sanitizer = policy.NewSanitizer(secrets)

	// The credentials are put together from parts, so that no scanner takes this file for a leak.
	filler     = strings.Repeat("A1b2", 9)
	privateKey = "-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n" +
		filler + "\n-----END RSA PRIVATE KEY-----"
)

var redactions = []struct{ text, want string }{
	{
		text: "No such file: '/home/a b/c.txt'",
		want: "No such file: '<path>'",
	},
	{
		text: "see /etc/passwd, /root. And (/var/log/x.log:12)",
		want: "see <path>, <path>. And (<path>:12)",
	},
	{
		text: "/mnt/data/in/sales.csv and /mnt/data",
		want: "in/sales.csv and .",
	},
	{
		text: "'/mnt/data/../../etc/shadow'",
		want: "'<path>'",
	},
	{
		text: "/tmp/tmpab12/out.csv",
		want: "<tmp>/out.csv",
	},
	{
		text: "/usr/lib/python3.13/json/decoder.py:3: Warning",
		want: "json/decoder.py:3: Warning",
	},
	{
		text: "/usr/local/lib/python3.13/dist-packages/pandas/io.py",
		want: "pandas/io.py",
	},
	{
		text: `C:\Users\me\x.csv, 'D:\\d\\e' \\server\share ~/.ssh/k`,
		want: `<path>, '<path>' <path> <path>`,
	},
	{
		text: "file:///etc/hosts //etc/hosts",
		want: "<path> <path>",
	},
	{
		text: `'one\n/etc/hosts'`,
		want: `'one\n<path>'`,
	},
	{
		text: "path=/usr/bin:/bin >/dev/sda",
		want: "path=<path>:<path> ><path>",
	},
	{
		text: "AWS_REGION=eu-1 export DB_URL='a b' https_proxy=x",
		want: "AWS_REGION=<redacted> export DB_URL='<redacted>' https_proxy=<redacted>",
	},
	{
		text: `{"api_key": "abc", 'DB_PASSWORD': 'x y'} password=pw`,
		want: `{"api_key": "<redacted>", 'DB_PASSWORD': '<redacted>'} password=<redacted>`,
	},
	{
		text: "environ({'A': '}', 'B': 'c'}) after",
		want: "environ({<redacted>}) after",
	},
	{
		text: "ghp_" + filler + " sk-ant-" + filler,
		want: "<redacted> <redacted>",
	},
	{
		text: "AKIA" + strings.Repeat("A7", 8) + " xoxb-" + filler,
		want: "<redacted> <redacted>",
	},
	{
		text: "Bearer " + filler + " eyJ" + filler + ".abcdef.gh",
		want: "Bearer <redacted> <redacted>",
	},
	{
		text: "postgres://me:p@ss@db/x",
		want: "postgres://me:<redacted>@db/x",
	},
	{
		text: "before " + privateKey + "\nafter",
		want: "before <redacted>\nafter",
	},
	{
		text: "a s3cr3t-value-overlap b",
		want: "a <redacted> b",
	},
	{
		text: `"two\nlines'\u00fc" two%0Alines%27%C3%BC`,
		want: `"<redacted>" <redacted>`,
	},
	{
		text: "bad \xff\xc3",
		want: "bad \ufffd\ufffd",
	},
	{
		text: frame + "    open('/etc/x', N=1)\n    ~~~~^^^^\nE",
		want: frame + "    open('<path>', N=1)\nE",
	},
	{
		text: frame + "    API_TOKEN = 'abc'",
		want: frame + "    API_TOKEN = '<redacted>'",
	},
	{
		text: "  File \"/opt/runner/mayfly/_run.py\", line 5, in run\n    eval(part)\n" + frame,
		want: frame,
	},
}

// These look a little like paths or credentials, and must stay as they are.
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
	for _, c := range redactions {
		if got := sanitizer.Text(c.text); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
		}
	}
	for _, text := range kept {
		if got := sanitizer.Text(text); got != text {
			t.Errorf("%q\n became %q", text, got)
		}
	}
}

// An openFunc is a sanitizer's Output or Diagnostics.
type openFunc func(io.Writer) io.WriteCloser

func writersOf(s *policy.Sanitizer) map[string]openFunc {
	return map[string]openFunc{"Output": s.Output, "Diagnostics": s.Diagnostics}
}

// sanitize sends the text through a new writer, in writes of the given size.
func sanitize(open openFunc, text string, writeSize int) string {
	var out strings.Builder
	w := open(&out)
	for text != "" {
		n := min(writeSize, len(text))
		_, _ = io.WriteString(w, text[:n])
		text = text[n:]
	}
	_ = w.Close()
	return out.String()
}

func TestOutputKeepsAllButSecrets(t *testing.T) {
	text := "/etc/passwd A_KEY=1 ghp_" + filler + "\r\n\x1b[0m <red"
	if got := sanitize(sanitizer.Output, text+secrets[2]+"s3cr", oneWrite); got != text+"<redacted>s3cr" {
		t.Errorf("got %q", got)
	}
}

// checkProperties checks what the sanitizer promises of any text.
func checkProperties(t rapid.TB, text string, writeSize int) {
	checkPropertiesOf(t, sanitizer, text, writeSize)
}

func checkPropertiesOf(t rapid.TB, s *policy.Sanitizer, text string, writeSize int) {
	for name, open := range writersOf(s) {
		once := sanitize(open, text, oneWrite)
		if pieces := sanitize(open, text, writeSize); pieces != once {
			t.Fatalf("%s depends on the writes:\n%q\n%q", name, once, pieces)
		}
		if twice := sanitize(open, once, oneWrite); twice != once {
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
	pieces := strings.Fields(`
		/ // /mnt/data/ /tmp/ /etc .. ' " \ = : KEY password < > <redacted> <tmp> s3cr3t- value -overlap
		é # ^^ | a 1 sk- Bearer environ({ } :// @ C:\ ~`)
	pieces = append(pieces,
		" ", "    ", "\n", "\r", "\xc3", "two\n", "lines'ü",
		filler, privateKey[:40], privateKey,
		frame, `  File "/opt/runner/x", line 1`, strings.Repeat(" /a/b", 3200),
	)

	rapid.Check(t, func(t *rapid.T) {
		chosen := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24).Draw(t, "pieces")
		writeSize := rapid.IntRange(1, 9).Draw(t, "size")
		checkProperties(t, strings.Join(chosen, ""), writeSize)
	})
}

// A line at the limit outgrows it when a mark takes the place of something shorter.
func TestALineThatOutgrowsTheLimit(t *testing.T) {
	for _, word := range []string{"A_KEY=hush", ";A_KEY=hush", " /hush/a", "password=hush", "s3cr3t-value"} {
		for short := range 12 {
			for _, count := range []int{1, lineLimit / 20} {
				tail := strings.Repeat(word+" ", count-1) + word
				padding := lineLimit - len(tail) - short
				text := strings.Repeat(";", padding) + tail

				got := sanitizer.Text(text)
				if strings.Contains(got, "hush") || strings.Count(got, ";") < padding {
					end := got[max(0, len(got)-60):]
					t.Fatalf("%d of %q, %d short of the limit, became …%q", count, word, short, end)
				}
				checkProperties(t, text, 1000)
			}
		}
	}
}
