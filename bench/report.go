package main

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// header starts a Markdown table.
func header(titles ...string) {
	fmt.Println()
	row(titles...)
	fmt.Println(strings.Repeat("|---", len(titles)) + "|")
}

func row(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

// paragraph prints text with a blank line before it.
func paragraph(format string, args ...any) {
	fmt.Printf("\n"+format+"\n", args...)
}

// ms writes milliseconds with three significant digits, but no more than three decimals.
func ms(d time.Duration) string {
	value := float64(d) / float64(time.Millisecond)
	magnitude := int(math.Floor(math.Log10(max(value, 0.1))))
	decimals := max(0, 2-magnitude)
	return fmt.Sprintf("%.*f ms", decimals, value)
}

func micros(d time.Duration) string {
	return fmt.Sprintf("%.0f µs", float64(d)/float64(time.Microsecond))
}

func ratio(a, b time.Duration) string {
	return fmt.Sprintf("%.2f×", float64(a)/float64(b))
}

// perSecond writes the rate of something that takes so long each time.
func perSecond(each time.Duration) string {
	return fmt.Sprintf("%.1f", float64(time.Second)/float64(each))
}
