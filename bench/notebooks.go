package main

import (
	"fmt"
	"path/filepath"

	"github.com/mayfly-sandbox/mayfly"
)

func notebooks() {
	config := mayfly.DefaultConfig()
	config.Limits.Memory = 2 << 30
	sandbox, files := open(config), salesFiles(1_000_000)
	defer sandbox.Close()
	const variables, use = "total, names, prices = 0, ['a', 'b', 'c'], {'a': 1.5, 'b': 2}\n", "total += len(names) + prices['b']"
	succeed(sandbox, mayfly.Request{Code: variables, Notebook: "small"})
	s := inTurns(10, 50,
		func() { succeed(sandbox, mayfly.Request{Code: use, Notebook: "small"}) },
		func() { succeed(sandbox, mayfly.Request{Code: variables + use}) })
	fmt.Printf("\nA step on three small variables takes %s, against %s with no notebook: %s more.\n", ms(s[0].median()), ms(s[1].median()), ms(s[0].median()-s[1].median()))

	native := startPeer(python("bench/frames.py", filepath.Dir(files[0].Path))...)
	defer native.stop()
	native.ask("pandas\tread")
	first := succeed(sandbox, mayfly.Request{Code: "import pandas as pd; df = pd.read_csv('sales.csv')", Files: files[:1], Notebook: "big"})
	s = inTurns(7, 1, func() { succeed(sandbox, mayfly.Request{Code: "df.units.sum()", Notebook: "big"}) }, func() { native.ask("pandas\tread") })
	fmt.Printf("\nA step on a carried frame of 1,000,000 rows takes %s on %s, and native `read_csv` of it %s: %s faster.\n",
		ms(s[0].median()), first.Engine, ms(s[1].median()), ratio(s[1].median(), s[0].median()))
}
