package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
)

// A listing prints things as a table for a person, or as JSON Lines.
type listing struct {
	json   bool
	titles []string
	table  *tabwriter.Writer // nil until there is a row
	err    error             // the first that printing had
}

// newListing gives the command the flag --json.
func newListing(command *cobra.Command, titles ...string) *listing {
	l := &listing{titles: titles}
	command.Flags().BoolVar(&l.json, "json", false, "print JSON Lines")
	return l
}

// add prints the thing as JSON, or its cells as a row. After an error it does nothing, and finish returns that error.
func (l *listing) add(thing any, cells ...any) {
	if l.err != nil {
		return
	}
	if l.json {
		l.err = printJSON(thing)
		return
	}
	if l.table == nil {
		l.table = tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		l.addRow(l.titles)
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cmp.Or(cellText(cell), "-")
	}
	l.addRow(texts)
}

func (l *listing) addRow(texts []string) {
	_, l.err = fmt.Fprintln(l.table, strings.Join(texts, "\t"))
}

func cellText(cell any) string {
	when, isTime := cell.(time.Time)
	if !isTime {
		return oneLine(fmt.Sprint(cell))
	}
	if when.IsZero() {
		return ""
	}
	return when.Local().Format(time.DateTime)
}

func (l *listing) finish() error {
	if l.err != nil || l.json {
		return l.err
	}
	if l.table == nil {
		say("there are none")
		return nil
	}
	return l.table.Flush()
}
