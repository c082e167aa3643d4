package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

type server struct {
	Name    string        `toml:"name"`
	Open    bool          `toml:"open"`
	Workers int           `toml:"workers" min:"1"`
	Rate    float64       `toml:"rate"`
	MaxBody int64         `toml:"max_body" min:"1KiB"`
	Timeout time.Duration `toml:"timeout"`
	Hosts   []string      `toml:"hosts"`
}

type config struct {
	Server server `toml:"server"`
}

var filled = server{
	Name:    "café",
	Open:    true,
	Workers: 3,
	Rate:    0.5,
	MaxBody: 2 << 20,
	Timeout: 90 * time.Second,
	Hosts:   []string{"a", "b"},
}

const document = `[server]
name = "café"
open = true
workers = 3
rate = 0.5
max_body = "2MiB"
timeout = "1m30s"
hosts = ["a", "b"]
`

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"plain":        document,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(document, "\n", "\r\n"),
		"UTF-16":       utf16,
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		var got config
		if err := FromFile(&got, path); err != nil || !reflect.DeepEqual(got.Server, filled) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestTheEnvironmentGivesEveryKindOfValue(t *testing.T) {
	for _, hosts := range []string{"a, b,", `["a", "b"]`} {
		var got config
		err := FromEnvironment(&got, "APP_", []string{
			"APP_SERVER_NAME=café",
			"APP_SERVER_OPEN=true",
			"APP_SERVER_WORKERS= 3",
			"APP_SERVER_RATE=0.5",
			"APP_SERVER_MAX_BODY=2 MiB",
			"APP_SERVER_TIMEOUT=90s",
			"APP_SERVER_HOSTS=" + hosts,
			"APP_SERVICE_HOST=set by Kubernetes",
			"HOME=/another/program",
		})
		if err != nil || !reflect.DeepEqual(got.Server, filled) {
			t.Errorf("with the hosts %s: got %+v, %v", hosts, got, err)
		}
	}
}

func TestAnErrorNamesTheKeyAndWhatItTakes(t *testing.T) {
	for text, want := range map[string]string{
		"workers = 1":                "each belongs under a [section]; the sections are server",
		"[server]\nworker = 1":       "unknown setting server.worker: [server] has hosts, max_body, name",
		"[server]\ntimeout = 30":     `server.timeout: "30" is not a duration with its unit`,
		"[server]\nworkers = 1.5":    `server.workers: "1.5" is not a whole number`,
		"[server]\nname = 1234":      "server.name: it takes a string",
		"[server]\nhosts = ['a', 1]": "server.hosts: it takes a list of strings",
		"[server]\nmax_body = '1,5'": `server.max_body: "1,5" is not a size`,
	} {
		err := FromTOML(new(config), text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q in it", text, err, want)
		}
	}

	err := FromEnvironment(new(config), "APP_", []string{"APP_SERVER_WORKER=1"})
	if err == nil || !strings.Contains(err.Error(), "APP_SERVER_WORKER in the environment") {
		t.Errorf("the error is %v", err)
	}
}

func TestCheckHoldsEachNumberToItsLeast(t *testing.T) {
	if err := Check(&config{Server: filled}); err != nil {
		t.Error(err)
	}
	for want, lower := range map[string]func(*server){
		"server.workers must be at least 1":     func(s *server) { s.Workers = 0 },
		"server.max_body must be at least 1KiB": func(s *server) { s.MaxBody = 1023 },
		"server.timeout must be at least 0":     func(s *server) { s.Timeout = -1 },
	} {
		low := config{Server: filled}
		lower(&low.Server)
		if err := Check(&low); err == nil || err.Error() != want {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestSizeIsExact(t *testing.T) {
	for bytes, want := range map[int64]string{
		0:          "0 bytes",
		1025:       "1,025 bytes",
		1536 << 10: "1536 KiB",
		64 << 20:   "64 MiB",
		2 << 30:    "2 GiB",
	} {
		if got := Size(bytes); got != want {
			t.Errorf("%d is %s, want %s", bytes, got, want)
		}
	}
}
