package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

// withStore makes the body of a command that needs only the store.
func (a *app) withStore(body func(ctx context.Context, s store.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		var s store.Store
		if config.Cluster.NATSURL != "" {
			s, err = a.clusterStore(config)
		} else {
			s, err = sqlite.Open(command.Context(), config.Store.Dir, 0)
		}
		if err != nil {
			return err
		}
		return cmp.Or(body(command.Context(), s, args), s.Close())
	}
}

// A listing prints things as a table for a person, or as JSON Lines.
type listing struct {
	json   bool
	titles string
	table  *tabwriter.Writer
}

func newListing(command *cobra.Command, titles string) *listing {
	l := &listing{titles: titles}
	command.Flags().BoolVar(&l.json, "json", false, "print JSON Lines")
	return l
}

func (l *listing) add(thing any, cells ...any) error {
	if l.json {
		return printJSON(os.Stdout, thing)
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if when, ok := cell.(time.Time); ok && when.IsZero() {
			cell = ""
		} else if ok {
			cell = when.Local().Format(time.DateTime)
		}
		texts[i] = cmp.Or(oneLine(fmt.Sprint(cell)), "-")
	}
	if l.table == nil {
		l.table = tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(l.table, strings.ReplaceAll(l.titles, " ", "\t")) // it writes nothing until it is flushed
	}
	_, err := fmt.Fprintln(l.table, strings.Join(texts, "\t"))
	return err
}

func (l *listing) finish() error {
	if l.table != nil {
		return l.table.Flush()
	} else if !l.json {
		say("there are none")
	}
	return nil
}

var recordStatuses = strings.Fields("success failed denied timeout out_of_memory process_limit unavailable cancelled fault")

func (a *app) audit() *cobra.Command {
	var filter store.Filter
	var since string
	var limit int
	command := &cobra.Command{
		Use:     "audit",
		Short:   "List the record of past runs, oldest first",
		Example: "  mayfly audit --status denied --since 24h\n  mayfly audit --user ana --egress --json",
		Args:    cobra.NoArgs,
	}
	list := newListing(command, "TIME ID USER ENGINE STATUS MS NOTE")
	show := func(r store.Record) error {
		note := cmp.Or(r.Rule, r.ErrorType)
		for _, e := range r.Egress {
			note += " " + e.Kind + ":" + e.Destination
		}
		return list.add(r, r.Time, r.ID, r.User, r.Engine, r.Status, fmt.Sprintf("%.1f", r.Usage.WallMS), strings.TrimSpace(note))
	}
	command.RunE = a.withStore(func(ctx context.Context, s store.Store, _ []string) (err error) {
		if filter.Since, err = parseSince(since); err != nil {
			return err
		} else if filter.Status != "" && !slices.Contains(recordStatuses, filter.Status) {
			return usagef("--status must be one of %s", strings.Join(recordStatuses, ", "))
		}
		var newest []store.Record
		for r, err := range s.Records(ctx, filter) {
			if err == nil && limit <= 0 {
				err = show(r)
			} else if newest = append(newest, r); len(newest) > limit {
				newest = newest[1:]
			}
			if err != nil {
				return err
			}
		}
		for _, r := range newest {
			err = cmp.Or(err, show(r))
		}
		return cmp.Or(err, list.finish())
	})
	flags := command.Flags()
	flags.StringVar(&filter.ID, "id", "", "only the run with this `ID`")
	flags.StringVar(&filter.User, "user", "", "only this `NAME` and the users beneath it")
	flags.StringVar(&filter.Status, "status", "", "only runs that ended with this `STATUS`")
	flags.StringVar(&filter.Engine, "engine", "", "only runs on this `ENGINE`")
	flags.BoolVar(&filter.Egress, "egress", false, "only runs that reached for the network")
	flags.StringVar(&since, "since", "", "only since `WHEN`: a duration such as 24h, a date, or an RFC 3339 time")
	flags.IntVarP(&limit, "limit", "n", 0, "only the newest `N`")
	_ = command.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(recordStatuses, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func parseSince(text string) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if when, err := time.ParseInLocation(layout, text, time.Local); err == nil || text == "" {
			return when, nil
		}
	}
	return time.Time{}, usagef("--since: %q is not a duration such as 24h, a date such as 2025-01-31, or an RFC 3339 time", text)
}
