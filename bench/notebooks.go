package main

import "github.com/mayfly-sandbox/mayfly"

const (
	defineVariables = "total, names, prices = 0, ['a', 'b', 'c'], {'a': 1.5, 'b': 2}\n"
	useVariables    = "total += len(names) + prices['b']"
)

// benchNotebooks measures what it costs to carry variables from step to step.
func benchNotebooks() {
	config := mayfly.DefaultConfig()
	config.Limits.Memory = 2 << 30
	sandbox := open(config)
	defer sandbox.Close()
	reportSmallStep(sandbox)
	reportFrameStep(sandbox)
}

func reportSmallStep(sandbox *mayfly.Sandbox) {
	succeed(sandbox, mayfly.Request{Code: defineVariables, Notebook: "small"})
	samples := inTurns(10, 50,
		func() { succeed(sandbox, mayfly.Request{Code: useVariables, Notebook: "small"}) },
		func() { succeed(sandbox, mayfly.Request{Code: defineVariables + useVariables}) })

	step, plain := samples[0].median(), samples[1].median()
	paragraph("A step on three small variables takes %s, against %s with no notebook: %s more.",
		ms(step), ms(plain), ms(step-plain))
}

func reportFrameStep(sandbox *mayfly.Sandbox) {
	data := writeSales(1_000_000)
	native := startNativeFrames(data)
	defer native.stop()

	const readFrame = "import pandas as pd; df = pd.read_csv('sales.csv')"
	first := succeed(sandbox, mayfly.Request{Code: readFrame, Files: filesAt(data.sales), Notebook: "big"})
	samples := inTurns(7, 1,
		func() { succeed(sandbox, mayfly.Request{Code: "df.units.sum()", Notebook: "big"}) },
		native.readWithPandas)

	step, read := samples[0].median(), samples[1].median()
	paragraph("A step on a carried frame of 1,000,000 rows takes %s on %s, and native `read_csv` of it %s: %s faster.",
		ms(step), first.Engine, ms(read), ratio(read, step))
}
