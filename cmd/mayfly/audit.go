package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/records"
	"github.com/mayfly-sandbox/mayfly/store"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "audit",
		Short:   "List the record of past runs, oldest first",
		Example: "  mayfly audit --status denied --since 24h\n  mayfly audit --user ana --egress --json",
		Args:    cobra.NoArgs,
	}
	list := newListing(command, "TIME", "ID", "USER", "ENGINE", "STATUS", "MS", "NOTE")

	var filter store.Filter
	flags := command.Flags()
	flags.StringVar(&filter.ID, "id", "", "only the run with this `ID`")
	flags.StringVar(&filter.User, "user", "", "only this `NAME` and the users beneath it")
	flags.StringVar(&filter.Status, "status", "", "only runs that ended with this `STATUS`")
	flags.StringVar(&filter.Engine, "engine", "", "only runs on this `ENGINE`")
	flags.BoolVar(&filter.Egress, "egress", false, "only runs that reached for the network")
	since := flags.String("since", "", "only since `WHEN`: a duration such as 24h, a date, or an RFC 3339 time")
	limit := flags.IntP("limit", "n", 0, "only the newest `N`")
	completeWith(command, "status", records.Statuses)

	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, _ []string) error {
		start, err := records.ParseSince(*since, time.Local)
		if err != nil {
			return usagef("--since: %w", err)
		}
		filter.Since = start
		if err := records.CheckStatus(filter.Status); err != nil {
			return usagef("--status %w", err)
		}
		return listRecords(list, state.Records(ctx, filter), *limit)
	})
	return command
}

// listRecords lists the last few records, or all of them if the limit is not positive.
func listRecords(list *listing, trail iter.Seq2[store.Record, error], limit int) error {
	var newest []store.Record
	for record, err := range trail {
		if err := cmp.Or(err, list.err); err != nil {
			return err
		}
		if limit <= 0 {
			addRecord(list, record)
			continue
		}
		newest = append(newest, record)
		if len(newest) > limit {
			newest = newest[1:]
		}
	}
	for _, record := range newest {
		addRecord(list, record)
	}
	return list.finish()
}

func addRecord(list *listing, r store.Record) {
	note := cmp.Or(r.Rule, r.ErrorType)
	if r.ErrorLine > 0 {
		note += fmt.Sprintf(" line:%d", r.ErrorLine)
	}
	if r.Limit != "" {
		note += fmt.Sprintf(" %s=%s", r.Limit, r.LimitValue)
	}
	for _, attempt := range r.Egress {
		note += " " + attempt.Kind + ":" + attempt.Destination
	}
	if len(r.Calls) > 0 {
		note += fmt.Sprintf(" calls:%d", len(r.Calls))
	}
	milliseconds := fmt.Sprintf("%.1f", r.Usage.WallMS)
	list.add(r, r.Time, r.ID, r.User, r.Engine, r.Status, milliseconds, strings.TrimSpace(note))
}
