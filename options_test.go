package mayfly_test

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

// newGPUEngine stands for a program's own engine. It prints a secret, and tries the network.
func newGPUEngine() *scripted.Engine {
	return &scripted.Engine{
		Offer: engines.Info{Name: "gpu", Modules: []string{"torch", "cupy", "socket"}},
		Script: func(g *scripted.Guest) (engines.Outcome, error) {
			g.Print(secret)
			egress := []engines.Egress{{Kind: "connect", Destination: "192.0.2.1:80", Outside: true, Count: 1}}
			return engines.Outcome{Status: engines.Success, Egress: egress}, nil
		},
	}
}

func TestAProgramsOwnEngineIsRoutedScreenedAndSanitized(t *testing.T) {
	gpu := newGPUEngine()
	var log bytes.Buffer
	sandbox := startWith(t, testConfig(), mayfly.Options{
		Engines: []engines.Engine{gpu},
		Logger:  slog.New(slog.NewTextHandler(&log, nil)),
	})

	for _, request := range []mayfly.Request{
		{Code: "import cupy"},
		{Code: "1", Engine: "gpu"},
		{Code: "__import__(input())", Stdin: "cupy"},
	} {
		result := run(t, sandbox, request, mayfly.StatusSuccess)
		if result.Engine != "gpu" || result.Stdout != "<redacted>" {
			t.Errorf("%s: %+v", request.Code, result)
		}
	}
	contains(t, log.String(), "tried to reach the network")

	run(t, sandbox, mayfly.Request{Code: "import socket", Engine: "gpu"}, mayfly.StatusDenied)
	run(t, sandbox, mayfly.Request{Code: "import json"}, mayfly.StatusSuccess)
	if runs := len(gpu.Ran()); runs != 3 {
		t.Errorf("it had %d runs", runs)
	}
	if offers := sandbox.Engines(t.Context()); len(offers) != 2 || offers[1].Name != "gpu" {
		t.Errorf("the engines are %+v", offers)
	}
	if err := sandbox.Close(); err != nil || !gpu.Closed() {
		t.Errorf("the engine was not closed: %v", err)
	}
}

func TestAnEngineNeedsANameOfItsOwn(t *testing.T) {
	for _, name := range []string{"", "auto", "wasm", "gvisor", "gpu"} {
		second := &scripted.Engine{Offer: engines.Info{Name: name}}
		options := mayfly.Options{Engines: []engines.Engine{newGPUEngine(), second}}
		_, err := mayfly.NewWithOptions(t.Context(), testConfig(), options)
		if err == nil || !strings.Contains(err.Error(), "a name of its own") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestAProgramsOwnStoreOutlivesTheSandbox(t *testing.T) {
	own, err := mayfly.OpenStore(t.Context(), testConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()

	first := startWith(t, testConfig(), mayfly.Options{Store: own})
	run(t, first, mayfly.Request{Code: "x = 42", Notebook: "n"}, mayfly.StatusSuccess)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := first.Run(t.Context(), mayfly.Request{}); !errors.Is(err, mayfly.ErrClosed) {
		t.Error(err)
	}

	second := startWith(t, testConfig(), mayfly.Options{Store: own})
	result := run(t, second, mayfly.Request{Code: "x", Notebook: "n"}, mayfly.StatusSuccess)
	contains(t, result.Value.Text, "42")
}
