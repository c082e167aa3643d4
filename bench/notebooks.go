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
	reportShapeStep(sandbox)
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

// reportShapeStep measures steps that need little of a large frame. One column has a different text in each row.
func reportShapeStep(sandbox *mayfly.Sandbox) {
	const makeFrame = `import numpy as np, pandas as pd
n = np.arange(2_000_000)
df = pd.DataFrame({"id": n, "price": n / 7, "units": n % 9})
df["region"] = np.array(["north", "south", "east", "west"], object)[n % 4]
df["order"] = "order " + df["id"].astype(str)
del n`
	step := func(code string) func() {
		return func() { succeed(sandbox, mayfly.Request{Code: code, Notebook: "shape"}) }
	}
	step(makeFrame)()
	samples := inTurns(7, 1, step("df.shape"), step("df.units.sum()"), step("df.head()"))

	paragraph("On a carried frame of 2,000,000 rows with two columns of text, `df.shape` takes %s, "+
		"the sum of a column %s, and `df.head()` %s.",
		ms(samples[0].median()), ms(samples[1].median()), ms(samples[2].median()))
}
