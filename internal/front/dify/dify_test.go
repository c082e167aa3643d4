package dify

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

// everyMarker stands for a parser that finds all the lines to be statements. Package httpapi tests with the real one.
func everyMarker(code string) ([]string, error) {
	return regexp.MustCompile(`sys\.unused_import_\d+`).FindAllString(code, -1), nil
}

func TestUnusedClientsAreTakenOut(t *testing.T) {
	cases := map[string]string{
		"import requests\nx = 1":                       "pass\nx = 1",
		"import requests  # for later\r\nx = 1":        "pass  # for later\r\nx = 1",
		"if x:\n\timport httpx as h\n":                 "if x:\n\tpass\n",
		"import json, requests, re":                    "import json, re",
		"import requests, re":                          "import re",
		"import urllib.request":                        "pass",
		"from urllib import parse, request":            "from urllib import parse",
		"from http import client":                      "pass",
		"from requests.exceptions import Timeout":      "pass",
		"import requests\nx = 1  # counts requests":    "pass\nx = 1  # counts requests",
		"import requests\nimport httpx\nhttpx.Client":  "pass\nimport httpx\nhttpx.Client",
		"from requests import Session, get\nSession()": "from requests import Session\nSession()",
	}
	for code, want := range cases {
		if got, err := withoutUnusedClients(code, everyMarker); got != want || err != nil {
			t.Errorf("%q became %q, %v", code, got, err)
		}
	}
}

func TestAllElseStays(t *testing.T) {
	for _, code := range []string{
		"import requests\nrequests.Session()",
		"import requests as r\nr.Session()",
		"import requests\nf(requests)",
		"import requests\nglobals()['requests']",
		"import requests\nx = '#', requests",
		"import urllib.request\nurllib.parse",
		"from requests import *",
		"import requests; x = 1",
		"import requests_cache, socket, urllib.parse",
	} {
		if got, err := withoutUnusedClients(code, everyMarker); got != code || err != nil {
			t.Errorf("%q became %q, %v", code, got, err)
		}
	}
}

func TestANodeFailsUnlessItsOutputIsWhole(t *testing.T) {
	cases := map[string]mayfly.Result{
		"error: timeout":            {Status: mayfly.StatusTimeout, Error: &mayfly.Error{Type: "Timeout"}},
		"error: the output is over": {Status: mayfly.StatusSuccess, Truncated: []string{"stdout"}},
	}
	for want, result := range cases {
		if out := outputOf(&result); out.ExitCode != -1 || !strings.Contains(out.Error, want) {
			t.Errorf("want %q, got %+v", want, out)
		}
	}
	noisy := mayfly.Result{Status: mayfly.StatusSuccess, Stderr: "a warning", Truncated: []string{"stderr"}}
	if out := outputOf(&noisy); out.Error != "" {
		t.Errorf("stderr failed the node: %+v", out)
	}
}
