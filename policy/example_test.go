package policy_test

import (
	"fmt"
	"log"
	"os"

	"github.com/mayfly-sandbox/mayfly/policy"
)

func ExampleScreen() {
	// These are the facts of:
	//
	//	import json
	//	import urllib.request
	facts := policy.Facts{
		Imports: []policy.Use{
			{Name: "json", Line: 1},
			{Name: "urllib.request", Line: 2},
		},
	}

	var screen policy.Screen
	if denial := screen.Check(facts); denial != nil {
		fmt.Println(denial.Message)
	}
	// Output:
	// line 2: the network rule denies urllib.request. There is no network: pass the data in as an input file.
}

// Allowing a submodule lets the code import its package, but not use the rest of it.
func ExampleScreen_allowOnly() {
	// These are the facts of:
	//
	//	import os
	//	os.path.join("a", "b")
	//	os.remove("a/b")
	facts := policy.Facts{
		Imports: []policy.Use{{Name: "os", Line: 1}},
		Members: []policy.Use{
			{Name: "os.path", Line: 2},
			{Name: "os.path.join", Line: 2},
			{Name: "os.remove", Line: 3},
		},
	}

	screen := policy.Screen{AllowOnly: []string{"math", "os.path"}}
	if denial := screen.Check(facts); denial != nil {
		fmt.Println(denial.Message)
	}
	// Output:
	// line 3: the allow-list rule denies os.remove. The modules allowed are: math, os.path.
}

func ExampleSanitizer_Text() {
	sanitizer := policy.NewSanitizer([]string{"open sesame"})

	fmt.Println(sanitizer.Text("cannot copy '/mnt/data/sales.csv' to '/home/app/sales.csv'"))
	fmt.Println(sanitizer.Text("DATABASE_URL=postgres://db/sales is not reachable"))
	fmt.Println(sanitizer.Text("GET /login?phrase=open+sesame"))
	// Output:
	// cannot copy 'sales.csv' to '<path>'
	// DATABASE_URL=<redacted> is not reachable
	// GET /login?phrase=<redacted>
}

// A path that the code spells out is the user's own data. Any other may be the host's.
func ExampleSanitizer_ForCode() {
	code := `routes['/checkout/step2']`
	sanitizer := policy.NewSanitizer(nil).ForCode(code)

	fmt.Println(sanitizer.Text("KeyError: '/checkout/step2' is not in /home/app/routes.json"))
	// Output:
	// KeyError: '/checkout/step2' is not in <path>
}

// A secret is found even if it is split between two writes. Paths stay, because they may
// be the user's data.
func ExampleSanitizer_Output() {
	sanitizer := policy.NewSanitizer([]string{"open sesame"})

	stdout := sanitizer.Output(os.Stdout)
	fmt.Fprint(stdout, "/etc/motd says open ses")
	fmt.Fprint(stdout, "ame\n")
	if err := stdout.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// /etc/motd says <redacted>
}
