package main

import (
	"cmp"
	"fmt"
)

// A finding is one line of the doctor's report.
type finding struct {
	Check  string `json:"check"`
	State  string `json:"state"` // "ok", "warning" or "failed"
	Detail string `json:"detail"`
}

// A report prints findings as they are made.
type report struct {
	json   bool
	failed bool
	err    error // the first that printing had
}

func (r *report) ok(check, detail string) {
	r.print(finding{Check: check, State: "ok", Detail: detail})
}

// warn is for what mayfly works without.
func (r *report) warn(check, detail string) {
	r.print(finding{Check: check, State: "warning", Detail: detail})
}

func (r *report) fail(check string, cause error) {
	r.failed = true
	r.print(finding{Check: check, State: "failed", Detail: cause.Error()})
}

func (r *report) print(f finding) {
	var err error
	if r.json {
		err = printJSON(f)
	} else {
		_, err = fmt.Printf("%-8s%-10s%s\n", f.State, f.Check, oneLine(f.Detail))
	}
	r.err = cmp.Or(r.err, err)
}
