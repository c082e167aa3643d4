package mayfly_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/mayfly-sandbox/mayfly"
)

func load(t *testing.T, text string) (mayfly.Config, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "mayfly.toml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return mayfly.LoadConfig(name)
}

func TestConfigTOMLHasEverySetting(t *testing.T) {
	meta, err := toml.DecodeFile("config.toml", new(any))
	if err != nil {
		t.Fatal(err)
	}
	for section := range reflect.TypeFor[mayfly.Config]().Fields() {
		for key := range section.Type.Fields() {
			if !meta.IsDefined(section.Tag.Get("toml"), key.Tag.Get("toml")) {
				t.Errorf("%s.%s is missing", section.Name, key.Name)
			}
		}
	}
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	t.Setenv("MAYFLY_LIMITS_TIMEOUT", "2s")
	t.Setenv("MAYFLY_POLICY_ALLOW_ONLY", "math, json")
	t.Setenv("MAYFLY_POLICY_DENY", `["os.system"]`)
	t.Setenv("MAYFLY_PORT_8080_TCP_ADDR", "set by Kubernetes")
	c, err := load(t, "\ufeff[limits]\r\ntimeout = '9s'\r\nmemory = '128MiB'\r\noutput = 4096\r\n")
	if err != nil {
		t.Fatal(err)
	}
	limits := c.Limits
	if limits.Timeout != 2*time.Second || limits.Memory != 128<<20 || limits.Output != 4096 || limits.Code != 8<<20 {
		t.Errorf("%+v", limits)
	}
	if !slices.Equal(c.Policy.AllowOnly, []string{"math", "json"}) {
		t.Errorf("%+v", c.Policy)
	}
	if !slices.Equal(c.Policy.Deny, []string{"os.system"}) {
		t.Errorf("%+v", c.Policy)
	}
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"[limits]\ntimout = '1s'":                 "unknown setting limits.timout: [limits] has clock_step, code,",
		"[limit]\ntimeout = '1s'":                 "unknown setting limit.timeout: the sections are",
		"timeout = '1s'":                          "unknown setting timeout",
		"[limits]\ntimeout = 30":                  `limits.timeout: "30" is not a duration with its unit`,
		"[limits]\ntimeout = '-1s'":               "limits.timeout must be at least 1ms",
		"[limits]\nmemory = 512":                  "limits.memory must be at least 32MiB",
		"[limits]\nmemory = '1,5GB'":              "is not a size",
		"[limits]\ndisplays = -1":                 "limits.displays must be at least 0",
		"[policy]\nscreen = 'maybe'":              "true or false",
		"[policy]\nallow_only = 'math'":           "policy.allow_only: it takes a list",
		"[policy]\ndeny = ['os, sys']":            "not the name of a module",
		"[policy]\nsecrets = ['abc']":             "value 1 has fewer than 6",
		"[policy]\nsecret_env = ['NO_SUCH_NAME']": "NO_SUCH_NAME is not set",
		"[policy]\nscreen = false\ndeny = ['os']": "no effect while policy.screen is false",
		"[policy\n":                               "line ",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
	t.Setenv("MAYFLY_LIMITS_TIMOUT", "1s")
	_, err := mayfly.LoadConfig("")
	if err == nil || !strings.Contains(err.Error(), "unknown setting MAYFLY_LIMITS_TIMOUT") {
		t.Error(err)
	}
}
