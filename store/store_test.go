package store_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestFilter(t *testing.T) {
	noon := time.Date(2025, 1, 31, 12, 0, 0, 0, time.UTC)
	record := store.Record{ID: "run-1", User: "app/ana", Status: "failed", Engine: "wasm", Time: noon}
	cases := map[string]struct {
		filter store.Filter
		want   bool
	}{
		"no filter":             {store.Filter{}, true},
		"its ID":                {store.Filter{ID: "run-1"}, true},
		"another ID":            {store.Filter{ID: "run"}, false},
		"its user":              {store.Filter{User: "app/ana"}, true},
		"the user above":        {store.Filter{User: "app"}, true},
		"a user beneath":        {store.Filter{User: "app/ana/x"}, false},
		"a prefix of its user":  {store.Filter{User: "ap"}, false},
		"its status":            {store.Filter{Status: "failed"}, true},
		"another status":        {store.Filter{Status: "success"}, false},
		"its engine":            {store.Filter{Engine: "wasm"}, true},
		"another engine":        {store.Filter{Engine: "gvisor"}, false},
		"since its very time":   {store.Filter{Since: noon}, true},
		"since later":           {store.Filter{Since: noon.Add(time.Nanosecond)}, false},
		"only with egress":      {store.Filter{Egress: true}, false},
		"one of two fields off": {store.Filter{User: "app", Engine: "gvisor"}, false},
	}
	for name, c := range cases {
		if got := c.filter.Matches(record); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}

	record.Egress = []engines.Egress{{Kind: "lookup", Count: 1}}
	if !(store.Filter{Egress: true}).Matches(record) {
		t.Error("a run that tried the network is not picked")
	}
}

func TestValidBlobName(t *testing.T) {
	for _, name := range []string{"a", "file-A_9", strings.Repeat("a", 200)} {
		if !store.ValidBlobName(name) {
			t.Errorf("%q is refused", name)
		}
	}
	for _, name := range []string{"", ".", "..", "a/b", "a.b", "a b", "a\n", "é", strings.Repeat("a", 201)} {
		if store.ValidBlobName(name) {
			t.Errorf("%q is taken", name)
		}
	}
}

// Other programs read the audit trail, so its fields keep their names for as long as the version stays.
func TestTheJSONOfARecord(t *testing.T) {
	const stored = `{"version":1,"id":"run-1","time":"2025-01-31T12:00:00Z","user":"app","notebook":"n",` +
		`"code_sha256":"c","inputs_sha256":"i","input_bytes":3,"verdict":"denied","rule":"r","engine":"gvisor",` +
		`"route":{"reason":"why","escalated":true},"status":"failed","exit_code":1,"error_type":"OSError",` +
		`"error_line":4,"limit":"limits.memory","limit_value":"1 GiB",` +
		`"usage":{"wall_ms":1.5,"peak_memory_bytes":2},` +
		`"egress":[{"kind":"lookup","destination":"d","outside":true,"count":1}],"code":"x","error":"e"}`
	var record store.Record
	if err := json.Unmarshal([]byte(stored), &record); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(record)
	if err != nil || string(written) != stored {
		t.Errorf("it is written as %s, %v", written, err)
	}
}
