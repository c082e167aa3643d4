package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// A bar of no value has only its label.
type bar struct {
	name  string
	value float64
	label string
}

type panel struct {
	title string
	bars  []bar
}

// chart draws the panels side by side, as SVG, each on a logarithmic scale of its own.
func chart(panels []panel) string {
	const width, line, names, shortest, longest = 310, 22, 128, 8, 105
	var svg strings.Builder
	text := func(x, y float64, style, content string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, style, html.EscapeString(content))
	}
	height := (len(panels[0].bars) + 3) * line
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#24292f">`+"\n", width*len(panels), height)
	svg.WriteString(`<rect width="100%" height="100%" rx="6" fill="#fff"/>` + "\n")
	for i, p := range panels {
		left := float64(i*width + 10)
		text(left, line, `font-weight="bold"`, p.title)
		order := func(b bar) float64 { return cmp.Or(b.value, math.Inf(1)) }
		slices.SortStableFunc(p.bars, func(a, b bar) int { return cmp.Compare(order(a), order(b)) })
		low, high := p.bars[0].value, slices.MaxFunc(p.bars, func(a, b bar) int { return cmp.Compare(a.value, b.value) }).value
		for j, b := range p.bars {
			y, length, colour, style := float64((j+2)*line), 0.0, "#afb8c1", ""
			if b.name == "mayfly" {
				colour, style = "#0969da", `font-weight="bold"`
			}
			if b.value > 0 {
				length = shortest + (longest-shortest)*math.Log(b.value/low)/math.Log(high/low)
				fmt.Fprintf(&svg, `<rect x="%.0f" y="%.0f" width="%.0f" height="14" fill="%s"/>`+"\n", left+names, y-11, length, colour)
			}
			text(left+names-6, y, `text-anchor="end" `+style, b.name)
			text(left+names+length+4, y, style, b.label)
		}
	}
	text(10, float64(height-line/2), `fill="#57606a"`, "A fresh sandbox for each run, with its time limit on. Shorter is faster. The scales are logarithmic.")
	return svg.String() + "</svg>\n"
}
