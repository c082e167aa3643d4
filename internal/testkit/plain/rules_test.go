package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestRules(t *testing.T) {
	for code, want := range map[string]string{
		"if err := f(); err != nil {}":         "",
		"if _, err = f(); err != nil {}":       "",
		"if v, ok := m[k]; ok { use(v) }":      "",
		"if a { f() } else { g() }":            "",
		"switch v := f(); { case v > 1: }":     "",
		"if f(); a {}":                         busyHeader,
		"if n += 1; n > 1 {}":                  busyHeader,
		"if v := f(); a {}":                    busyHeader,
		"if x.v, err = f(); err != nil {}":     busyHeader,
		"if v, ok = m[k]; ok {}":               busyHeader,
		"switch n++; {}":                       busyHeader,
		"if a { return } else { g() }":         needlessElse,
		"for { if a { break } else if b { } }": needlessElse,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\nfunc _() {"+code+"}", 0)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range check(file) {
			got += f.advice
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}
