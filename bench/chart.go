package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's measures are in pixels.
const (
	panelWidth  = 310
	margin      = 10
	lineHeight  = 22
	nameWidth   = 128
	shortestBar = 8
	longestBar  = 105
)

const (
	bold    = `font-weight="bold"`
	caption = "A fresh sandbox for each run, with its time limit on. Shorter is faster. The scales are logarithmic."
)

// A bar is one contender's figure. One of no value has only its label.
type bar struct {
	name  string
	value float64
	label string
}

// A panel is one comparison.
type panel struct {
	title string
	bars  []bar
}

// chart draws the panels side by side, as SVG, each on a logarithmic scale of its own.
func chart(panels []panel) string {
	width := panelWidth * len(panels)
	height := (len(panels[0].bars) + 3) * lineHeight

	var svg drawing
	svg.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="12" fill="#24292f">`, width, height)
	svg.add(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	for i, p := range panels {
		svg.panel(float64(i*panelWidth+margin), p)
	}
	svg.text(margin, float64(height-lineHeight/2), `fill="#57606a"`, caption)
	svg.add("</svg>")
	return svg.String()
}

// A drawing is SVG that is being written.
type drawing struct{ strings.Builder }

func (d *drawing) add(format string, args ...any) {
	fmt.Fprintf(d, format+"\n", args...)
}

func (d *drawing) text(x, y float64, style, content string) {
	d.add(`<text x="%.0f" y="%.0f" %s>%s</text>`, x, y, style, html.EscapeString(content))
}

func (d *drawing) panel(left float64, p panel) {
	d.text(left, lineHeight, bold, p.title)

	bars := slices.SortedStableFunc(slices.Values(p.bars), shortestFirst)
	lowest := bars[0].value
	highest := lowest
	for _, b := range bars {
		highest = max(highest, b.value)
	}

	for i, b := range bars {
		length := 0.0
		if b.value > 0 {
			share := math.Log(b.value/lowest) / math.Log(highest/lowest)
			length = shortestBar + (longestBar-shortestBar)*share
		}
		d.bar(left+nameWidth, float64((i+2)*lineHeight), length, b)
	}
}

// shortestFirst puts the bars of no value last.
func shortestFirst(a, b bar) int {
	return cmp.Compare(cmp.Or(a.value, math.Inf(1)), cmp.Or(b.value, math.Inf(1)))
}

// bar draws one that starts at x, with its name before it and its label after it.
func (d *drawing) bar(x, baseline, length float64, b bar) {
	colour := "#afb8c1"
	style := ""
	if b.name == "mayfly" {
		colour = "#0969da"
		style = bold
	}
	if length > 0 {
		d.add(`<rect x="%.0f" y="%.0f" width="%.0f" height="14" fill="%s"/>`, x, baseline-11, length, colour)
	}
	d.text(x-6, baseline, `text-anchor="end" `+style, b.name)
	d.text(x+length+4, baseline, style, b.label)
}
